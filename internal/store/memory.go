package store

import (
	"sync/atomic"

	"github.com/skiff/skiff/internal/damage"
)

// memory is what a Store knows of its committed state without a query.
type memory struct {
	hasNewestFormat atomic.Bool
	coverage        atomic.Int32
	pendingLinks    pendingIndex
	// mayLackRows is set once a page has been found that can be read, but not all of whose content is in its rows.
	mayLackRows atomic.Bool
	// damage is nil for a database that is not open as a Store.
	damage *damage.Record
}

// load replaces it all with what a database has, but for the record of damage.
func (m *memory) load(r Reader) error {
	format, err := r.readFormat()
	if err != nil {
		return err
	}
	covered, err := r.readCoverage(format)
	if err != nil {
		return err
	}
	m.hasNewestFormat.Store(format == Format)
	m.coverage.Store(int32(covered))
	m.mayLackRows.Store(false)
	return m.pendingLinks.load(r, format)
}

// note keeps the damage that an error tells of, if any, and returns the error as it is.
func (m *memory) note(err error) error {
	if err == nil || m.damage == nil {
		return err
	}
	return m.damage.Note(err)
}

// readerOf gives the queries of the committed state, on that kind of connection.
func (m *memory) readerOf(eachRow func(visit func(row) error, query string, args ...any) error) Reader {
	return Reader{eachRow: eachRow, memory: m, pending: &m.pendingLinks}
}
