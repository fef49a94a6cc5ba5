package store

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
)

func TestRowsAreReadAsDatabaseSQLReadsThem(t *testing.T) {
	s := open(t)
	targets := []func() any{
		func() any { return new(int) }, func() any { return new(uint64) }, func() any { return new(link.Time) },
		func() any { return new(float64) }, func() any { return new(bool) }, func() any { return new(string) },
		func() any { return new(uint8) }, func() any { return new(int8) },
		func() any { return new([]byte) }, func() any { return new(any) }, func() any { return new(sql.NullInt64) },
	}
	for _, value := range []string{`NULL`, `0`, `1`, `-7`, `256`, `1.5`, `'12'`, `'text'`, `x'00ff'`} {
		for _, newTarget := range targets {
			want, got := newTarget(), newTarget()
			wantErr := s.db.checkpointer.QueryRowContext(t.Context(), `SELECT `+value).Scan(want)
			err := s.eachRow(func(r row) error { return r.Scan(got) }, `SELECT `+value)
			require.Equal(t, wantErr != nil, err != nil, "%s into %T: %v", value, got, err)
			assert.Equal(t, want, got, value)
		}
	}
}
