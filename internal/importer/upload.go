package importer

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/disksort"
	"github.com/skiff/skiff/internal/link"
)

const (
	// requestBytes makes a request about one entry of the log, and keeps it within the API's limit however much JSON
	// has to escape.
	requestBytes = 224 << 10
	rowOverhead  = 32
	// requestsAtOnce keeps the log busy while the next request is on its way.
	requestsAtOnce = 3
)

// upload sends the sorted rows.
type upload struct {
	cluster Cluster
	options Options
	started link.Time
	total   int64

	mu       sync.Mutex
	sent     int64
	summary  Summary
	rejected *rejects
}

func (up *upload) send(ctx context.Context, rows *disksort.Sorter) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsAtOnce)
	var (
		pending   []row
		size      int
		lastAlias string
		lastDone  chan struct{}
	)
	flush := func() error {
		if len(pending) == 0 {
			return nil
		}
		// Requests may overtake each other, but of the rows for one alias the file's first has to arrive first.
		if pending[0].alias == lastAlias {
			<-lastDone
		}
		batch, done := pending, make(chan struct{})
		pending, size, lastAlias, lastDone = make([]row, 0, len(batch)), 0, batch[len(batch)-1].alias, done
		requests.Go(func() error {
			err := up.request(ctx, batch)
			if err == nil {
				close(done)
			} else {
				context.AfterFunc(ctx, func() { close(done) })
			}
			return err
		})
		return ctx.Err()
	}

	err := rows.Each(func(record []byte) error {
		r := decodeRecord(record)
		pending = append(pending, r)
		if size += len(r.alias) + len(r.url) + rowOverhead; size < requestBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if failure := requests.Wait(); failure != nil {
		return failure
	}
	return err
}

func (up *upload) request(ctx context.Context, rows []row) error {
	links := make([]client.ImportLink, len(rows))
	for i, r := range rows {
		links[i] = up.linkOf(r)
	}
	result, err := up.cluster.Import(ctx, links)
	if err != nil {
		return err
	}

	up.mu.Lock()
	defer up.mu.Unlock()
	up.summary.Imported += int64(result.Imported)
	up.summary.Unchanged += int64(result.Unchanged)
	up.summary.Expired += int64(len(result.ExpiredAt))
	up.summary.Conflicts += int64(len(result.ConflictsAt))
	up.sent += int64(len(rows))
	up.options.Progress(up.sent, up.total)
	if err := up.reject(rows, result.ExpiredAt, "expired: its time has passed"); err != nil {
		return err
	}
	return up.reject(rows, result.ConflictsAt, "conflict: the alias already serves another URL")
}

func (up *upload) reject(rows []row, positions []int, reason string) error {
	for _, i := range positions {
		if err := up.rejected.add(rejection{rows[i].line, reason, rows[i].alias, rows[i].url}); err != nil {
			return err
		}
	}
	return nil
}

func (up *upload) linkOf(r row) client.ImportLink {
	l, expiry := client.ImportLink{Alias: r.alias, OriginalURL: r.url}, r.time.in(up.options.DateOrder)
	if up.options.TimeIsCreation && expiry != link.Never {
		l.CreationDate, expiry = expiry.UTC(), link.Never
	}
	if up.options.Expires != 0 {
		expiry = up.options.Expires.From(up.started)
	}
	if expiry != link.Never {
		l.ExpireDate = expiry.UTC()
	}
	return l
}
