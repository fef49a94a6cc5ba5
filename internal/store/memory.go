package store

import "sync/atomic"

// memory is what a Store knows of its committed state without a query.
type memory struct {
	hasNewestFormat atomic.Bool
	pendingLinks    pendingIndex
}

// load replaces it all with what a database has.
func (m *memory) load(r Reader) error {
	format, err := r.readFormat()
	if err != nil {
		return err
	}
	m.hasNewestFormat.Store(format == Format)
	return m.pendingLinks.load(r, format)
}

// readerOf gives the queries of the committed state, on that kind of connection.
func (m *memory) readerOf(eachRow func(visit func(row) error, query string, args ...any) error) Reader {
	return Reader{eachRow: eachRow, memory: m, pending: &m.pendingLinks}
}
