package store

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/frozen"
)

// The shard main numbers the changes to the catalogue, and keeps the latest for each key. Another shard asks for the
// changes after the last that it has, and gets the rows as they are now. So a new shard needs no history.

var catalogueWatch = watch{
	name:   "catalogue",
	tables: catalogueTables,
	note:   `INSERT INTO catalogue_changes VALUES (%d, %s, NULL) ON CONFLICT DO UPDATE SET number = NULL`,
}

// catalogueChangesAtOnce bounds the work for one page.
const catalogueChangesAtOnce = 500

// StartSharingCatalogue counts all that the catalogue has as a change, and has every later change noted.
func (tx *Tx) StartSharingCatalogue() error {
	if err := tx.NoteWholeCatalogue(); err != nil {
		return err
	}
	return tx.startWatching(catalogueWatch)
}

// NoteWholeCatalogue lists every key of the catalogue among the changes. A shard other than main does that before it
// copies the catalogue anew, so that DropUncopiedCatalogue can tell which rows main no longer has.
func (tx *Tx) NoteWholeCatalogue() error {
	for _, t := range catalogueTables {
		statement := `REPLACE INTO catalogue_changes SELECT ?, CAST(` + t.key() + ` AS BLOB), NULL FROM ` + t.name
		if err := tx.exec(statement, t.number); err != nil {
			return err
		}
	}
	return nil
}

// catalogueChange is a row of catalogue_changes.
type catalogueChange struct {
	table  uint8
	key    []byte
	number uint64
}

func scanCatalogueChange(r row) (catalogueChange, error) {
	var change catalogueChange
	err := r.Scan(&change.table, &change.key, &change.number)
	return change, err
}

func (tx *Tx) unnumberedChanges() ([]catalogueChange, error) {
	const query = `
		SELECT table_number, key, 0 FROM catalogue_changes INDEXED BY catalogue_changes_in_order
		WHERE number IS NULL
		ORDER BY table_number, key`
	return queryAll(tx.Reader, scanCatalogueChange, query)
}

// NumberCatalogueChanges must follow each command in the shard main. The triggers don't number the changes themselves,
// because the order in which a statement passes its rows may differ between releases.
func (tx *Tx) NumberCatalogueChanges() error {
	if tx.Holding() == nil || !tx.Holding().KeepsCatalogue() {
		return nil
	}
	changes, err := tx.unnumberedChanges()
	if err != nil || len(changes) == 0 {
		return err
	}

	holding := *tx.Holding()
	for _, change := range changes {
		holding.Catalogue.Number++
		const statement = `UPDATE catalogue_changes SET number = ? WHERE table_number = ? AND key = ?`
		if err := tx.exec(statement, holding.Catalogue.Number, change.table, change.key); err != nil {
			return err
		}
	}
	return tx.PutHolding(holding)
}

// CataloguePage is some changes of the catalogue, in order.
type CataloguePage struct {
	// Changes each have one key, with its row unless that has been deleted.
	Changes []frozen.Rows
	// Last is the number of the last of them.
	Last uint64
	// IsLast means that no change follows.
	IsLast bool
}

// CatalogueAfter gives the changes that follow the one with that number, as many as fit into an entry of the log.
func (r Reader) CatalogueAfter(number uint64) (CataloguePage, error) {
	const query = `SELECT table_number, key, number FROM catalogue_changes WHERE number > ? ORDER BY number LIMIT ?`
	// One change more than a page holds shows whether that is the last.
	changes, err := queryAll(r, scanCatalogueChange, query, number, catalogueChangesAtOnce+1)
	if err != nil {
		return CataloguePage{}, err
	}

	page := CataloguePage{Last: number}
	size := 0
	for _, change := range changes {
		if size >= maxTravellingBytes || len(page.Changes) == catalogueChangesAtOnce {
			return page, nil
		}
		t, err := tableNumbered(catalogueTables, change.table)
		if err != nil {
			return CataloguePage{}, err
		}
		rows, err := r.readRows(t, [][]byte{change.key})
		if err != nil {
			return CataloguePage{}, err
		}
		page.Changes = append(page.Changes, rows)
		page.Last = change.number
		size += len(change.key) + valueOverhead + sizeOfRows(rows.Rows)
	}
	page.IsLast = true
	return page, nil
}

// CheckCatalogueChange refuses rows that CopyCatalogue could not store.
func CheckCatalogueChange(change frozen.Rows) error {
	t, err := tableNumbered(catalogueTables, change.Table)
	if err != nil {
		return err
	}
	return t.check(change)
}

// CopyCatalogue makes changes to this shard's copy of the catalogue.
func (tx *Tx) CopyCatalogue(changes []frozen.Rows) error {
	for _, change := range changes {
		if err := tx.copyCatalogueChange(change); err != nil {
			return err
		}
	}

	isOfHeirs := func(change frozen.Rows) bool { return change.Table == heirsTable }
	if slices.ContainsFunc(changes, isOfHeirs) {
		return tx.ResumeOwnerTransfers()
	}
	return nil
}

func (tx *Tx) copyCatalogueChange(change frozen.Rows) error {
	t, err := tableNumbered(catalogueTables, change.Table)
	if err != nil {
		return err
	}
	for _, key := range change.Keys {
		if err := tx.exec(`DELETE FROM catalogue_changes WHERE table_number = ? AND key = ?`, t.number, key); err != nil {
			return err
		}
	}

	if len(change.Rows) == 0 {
		return tx.deleteKeys(t, change.Keys)
	}
	return tx.putCatalogueRow(t, change.Rows[0])
}

// putCatalogueRow adds or changes a row, and leaves its counters alone.
func (tx *Tx) putCatalogueRow(t *table, row frozen.Row) error {
	if t.unique != "" {
		// After a recovery of main, a name may belong to another id than before.
		statement := `DELETE FROM ` + t.name + ` WHERE ` + t.unique + ` = ? AND ` + t.key() + ` != ?`
		if err := tx.exec(statement, t.valueIn(row, t.unique), row[0]); err != nil {
			return err
		}
	}

	allColumns := slices.Concat(t.columns, t.counters)
	values := commaSeparated("?", len(t.columns)) + strings.Repeat(", 0", len(t.counters))
	statement := `
		INSERT INTO ` + t.name + ` (` + strings.Join(allColumns, ", ") + `) VALUES (` + values + `)
		ON CONFLICT (` + t.key() + `) DO UPDATE
		SET (` + t.columnList() + `) = (excluded.` + strings.Join(t.columns, ", excluded.") + `)`
	return tx.exec(statement, row...)
}

// DropUncopiedCatalogue deletes the rows that were there at NoteWholeCatalogue, and have not been copied since.
func (tx *Tx) DropUncopiedCatalogue() error {
	uncopied, err := tx.unnumberedChanges()
	if err != nil {
		return err
	}
	for _, change := range uncopied {
		deletion := frozen.Rows{Table: change.table, Keys: [][]byte{change.key}}
		if err := tx.copyCatalogueChange(deletion); err != nil {
			return err
		}
	}
	return nil
}

// SkipIDs leaves a gap before the next user, domain and team.
func (tx *Tx) SkipIDs(count int64) error {
	return tx.exec(`UPDATE sqlite_sequence SET seq = seq + ? WHERE name IN ('users', 'domains', 'teams')`, count)
}
