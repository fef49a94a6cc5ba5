package store

// Reader has the queries that change nothing. Those of a Store see what is committed, and those of a Tx see its own
// changes too.
//
// No query takes a context. The driver would watch it on every call, which costs more than a point read does.
type Reader struct {
	// eachRow runs a query, and gives each of its rows to visit.
	eachRow func(visit func(row) error, query string, args ...any) error
	pending pendingFinder
	memory  *memory
}

// row is one row of a query's result.
type row interface {
	Scan(targets ...any) error
}

// queryAll gathers the rows of a query.
func queryAll[T any](r Reader, scan func(row) (T, error), query string, args ...any) ([]T, error) {
	var values []T
	gather := func(next row) error {
		value, err := scan(next)
		if err != nil {
			return err
		}
		values = append(values, value)
		return nil
	}
	if err := r.eachRow(gather, query, args...); err != nil {
		return nil, err
	}
	return values, nil
}

// queryOne reads a query that has a single row, or none. Without a row it gives the zero value and false.
func queryOne[T any](r Reader, scan func(row) (T, error), query string, args ...any) (T, bool, error) {
	var value T
	var found bool
	keep := func(only row) error {
		scanned, err := scan(only)
		if err != nil {
			return err
		}
		value = scanned
		found = true
		return nil
	}
	err := r.eachRow(keep, query, args...)
	return value, found, err
}

// scanValue reads a row of one column.
func scanValue[T any](r row) (T, error) {
	var value T
	err := r.Scan(&value)
	return value, err
}
