package importer

import (
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/disksort"
)

// rejection is a row that was not stored.
type rejection struct {
	line       int64
	reason     string
	alias, url string
}

// rejects gathers rejections, which come in the order of their aliases, and writes them in the order of their lines.
type rejects struct {
	sorter *disksort.Sorter
	count  int64
	first  rejection
}

func (r *rejects) add(row rejection) error {
	if r.count++; r.count == 1 {
		r.first = row
	}
	// No field has a line break.
	return r.sorter.Add(fmt.Appendf(binary.BigEndian.AppendUint64(nil, uint64(row.line)), "%s\n%s\n%s", row.reason, row.alias, row.url))
}

func (r *rejects) write(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("write rejected rows (--rejects chooses the file): %w", err)
	}
	w := csv.NewWriter(file)
	_ = w.Write([]string{"line", "reason", "alias", "url"}) // The writer keeps its error.
	err = r.sorter.Each(func(record []byte) error {
		fields := []string{strconv.FormatUint(binary.BigEndian.Uint64(record), 10)}
		for field := range strings.SplitSeq(string(record[8:]), "\n") {
			fields = append(fields, asSpreadsheetText(field))
		}
		return w.Write(fields)
	})
	w.Flush()
	return errors.Join(err, w.Error(), file.Close())
}

// asSpreadsheetText keeps a spreadsheet from running a cell as a formula.
func asSpreadsheetText(cell string) string {
	cell = strings.ToValidUTF8(cell, "\uFFFD")
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
