// Package importer loads a file of links into a cluster.
//
// It reads the whole file before it stores anything, and sorts it by alias on disk: the database takes sorted rows ten
// times faster, and an ambiguous file is noticed in time. Memory is bounded, and running it again is safe.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/disksort"
	"github.com/skiff/skiff/internal/link"
)

const (
	rowMemory    = 48 << 20
	rejectMemory = 8 << 20
)

// Cluster is where the links go.
type Cluster interface {
	Import(context.Context, []client.ImportLink) (client.ImportResult, error)
}

// Options says how to read the file.
type Options struct {
	// Zone is that of times that name none.
	Zone      *time.Location
	DateOrder DateOrder
	// TimeIsCreation takes the time column as when the link was made, and gives the link no expiry.
	TimeIsCreation bool
	// Expires, if not zero, replaces every row's expiry.
	Expires link.Lifetime
	// RejectsPath is written if any row is not stored.
	RejectsPath string
	// Progress is told how many of the valid rows have been sent.
	Progress func(sent, total int64)
}

// Summary counts the rows by what became of them.
type Summary struct {
	Imported  int64 `json:"imported"`
	Unchanged int64 `json:"unchanged"`
	Expired   int64 `json:"expired"`
	Conflicts int64 `json:"conflicts"`
	Invalid   int64 `json:"invalid"`
	// FirstInvalid describes the first invalid row.
	FirstInvalid string `json:"-"`
}

// Rejected counts the rows in the rejects file.
func (s Summary) Rejected() int64 { return s.Expired + s.Conflicts + s.Invalid }

// Run imports a file in the dataset format. After an error, the summary counts what was done before it.
func Run(ctx context.Context, cluster Cluster, file io.Reader, options Options) (Summary, error) {
	rows, rejected := disksort.New("", rowMemory), &rejects{sorter: disksort.New("", rejectMemory)}
	defer rows.Close()
	defer rejected.sorter.Close()

	up := &upload{cluster: cluster, options: options, started: link.At(time.Now()), rejected: rejected}
	if err := up.read(ctx, file, rows); err != nil {
		return Summary{}, fmt.Errorf("nothing was stored: %w", err)
	}
	err := up.send(ctx, rows)
	if rejected.count > 0 {
		err = errors.Join(err, rejected.write(options.RejectsPath))
	}
	return up.summary, err
}

func (up *upload) read(ctx context.Context, file io.Reader, rows *disksort.Sorter) (err error) {
	var record []byte
	p := &parser{
		timeIsCreation: up.options.TimeIsCreation,
		times:          timeReader{zone: up.options.Zone, given: up.options.DateOrder},
		reject:         func(r rejection) error { return errors.Join(ctx.Err(), up.rejected.add(r)) },
		accept: func(r row) error {
			up.total++
			record = appendRecord(record[:0], r)
			return errors.Join(ctx.Err(), rows.Add(record))
		},
	}
	if err := p.parse(file); err != nil {
		return err
	}
	if first := up.rejected.first; up.rejected.count > 0 {
		up.summary = Summary{Invalid: up.rejected.count, FirstInvalid: fmt.Sprintf("line %d is %s", first.line, first.reason)}
	}
	up.options.TimeIsCreation = p.timeIsCreation
	if up.options.Expires == 0 || p.timeIsCreation {
		up.options.DateOrder, err = p.times.order()
	}
	return err
}
