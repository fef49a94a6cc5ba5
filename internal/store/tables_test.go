package store

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A table or a column that nobody has declared would silently stay behind in a move.
func TestEveryTableAndColumnHasItsPlaceAmongShards(t *testing.T) {
	indexes := []string{"tagged", "link_texts", "domain_links", "team_links"}
	ofOneShard := []string{
		"state", "upgrades", "lanes", "unfolded", "bequests", "link_texts_backfill", "holding", "catalogue_changes",
		"move_changes", "moved_totals", "stray_visits", "visit_sums", "visit_backfill", "webhook_totals", "webhook_deliveries",
		"pending_links", "checksum_backfill",
	}

	db, err := Open(filepath.Join(t.TempDir(), "skiff.db"), slog.Default())
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Update(1, func(tx *Tx) error { return tx.Migrate(Format, 0) })
	require.NoError(t, err)

	declared := slices.Concat(indexes, ofOneShard)
	for _, travelling := range slices.Concat(movingTables, catalogueTables) {
		declared = append(declared, travelling.name)
		columns, err := queryAll(db.Reader, scanValue[string], `SELECT name FROM pragma_table_info(?)`, travelling.name)
		require.NoError(t, err)
		assert.ElementsMatch(t, columns, slices.Concat(travelling.columns, travelling.counters), travelling.name)
	}

	const query = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`
	tables, err := queryAll(db.Reader, scanValue[string], query)
	require.NoError(t, err)
	assert.ElementsMatch(t, tables, declared)
}
