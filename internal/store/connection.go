package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errClosed = errors.New("the database is closed")

// connection runs queries, and keeps each one prepared. Only one goroutine may use it at a time.
//
// It calls the driver itself, because database/sql would add time and garbage to every statement.
type connection struct {
	// driver is nil once the connection is closed.
	driver   driver.Conn
	prepared map[string]*statement
}

// statement is a prepared query, with buffers that each of its runs uses again.
type statement struct {
	driver    driver.Stmt
	arguments []driver.NamedValue
	row       driverRow
}

func openConnection(path, pragmas string) (*connection, error) {
	conn, err := connector{path: path, pragmas: pragmas}.Connect(context.Background())
	if err != nil {
		return nil, explain(err)
	}
	return &connection{driver: conn, prepared: map[string]*statement{}}, nil
}

// reader is for a database that is not open as a Store. It finds no pending link.
func (c *connection) reader() Reader {
	return new(memory).readerOf(c.eachRow)
}

// eachRow runs a query, and gives each of its rows to visit. That must not run the same query again.
func (c *connection) eachRow(visit func(row) error, query string, args ...any) error {
	if err := c.run(visit, query, args); err != nil {
		return explain(err)
	}
	return nil
}

func (c *connection) run(visit func(row) error, query string, args []any) error {
	prepared, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := prepared.start(args)
	if err != nil {
		return err
	}
	defer rows.Close()

	// A change of the schema may have given the query other columns.
	if columns := len(rows.Columns()); len(prepared.row) != columns {
		prepared.row = make(driverRow, columns)
	}
	defer clear(prepared.row)
	for {
		err := rows.Next(prepared.row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(&prepared.row); err != nil {
			return err
		}
	}
}

func (c *connection) prepare(query string) (*statement, error) {
	if c.driver == nil {
		return nil, errClosed
	}
	if known, isKnown := c.prepared[query]; isKnown {
		return known, nil
	}
	compiled, err := c.driver.Prepare(hideParameters(query))
	if err != nil {
		return nil, err
	}
	prepared := &statement{driver: compiled, arguments: make([]driver.NamedValue, compiled.NumInput())}
	c.prepared[query] = prepared
	return prepared, nil
}

// hideParameters puts a unary plus, which changes no value, before each parameter. That keeps SQLite's planner from
// looking at the value. Once it has looked, it compiles the statement anew for each value.
func hideParameters(query string) string {
	return strings.ReplaceAll(query, "?", "+?")
}

func (s *statement) start(args []any) (driver.Rows, error) {
	if len(args) != len(s.arguments) {
		return nil, fmt.Errorf("a query has %d parameters, and got %d values", len(s.arguments), len(args))
	}
	// The driver copies the values, and the buffer must not keep them alive.
	defer clear(s.arguments)
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i+1, err)
		}
		s.arguments[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return s.driver.(driver.StmtQueryContext).QueryContext(context.Background(), s.arguments)
}

// runScript runs any number of statements, and keeps none of them prepared.
func (c *connection) runScript(script string) error {
	if c.driver == nil {
		return errClosed
	}
	_, err := c.driver.(driver.ExecerContext).ExecContext(context.Background(), script, nil)
	return explain(err)
}

// close is safe to repeat.
func (c *connection) close() error {
	if c.driver == nil {
		return nil
	}
	var failures error
	for _, prepared := range c.prepared {
		failures = errors.Join(failures, prepared.driver.Close())
	}
	failures = errors.Join(failures, c.driver.Close())
	c.driver = nil
	return failures
}
