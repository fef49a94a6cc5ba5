package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/support/lists"
)

// tree is a table or an index. A check reads each from end to end, and so meets every page that holds anything.
// Trees are taken from the file's own schema, so a new table is checked without being named here.
type tree struct {
	name  string
	table string
	// key has the columns that it is in the order of. Its rows are read as those, followed by columns.
	key []string
	// columns has all of a table's, and none for an index.
	columns []string
	// condition is that of a partial index, and otherwise TRUE.
	condition string
}

// firstTreeFrom finds the tree that has the name, or else the next in the order of names.
func (r Reader) firstTreeFrom(name string) (tree, bool, error) {
	const query = `
		SELECT name, tbl_name, ifnull(sql, '') FROM sqlite_schema
		WHERE type IN ('table', 'index') AND name >= ?
		ORDER BY name
		LIMIT 1`
	scanTree := func(listed row) (tree, error) {
		found := tree{condition: `TRUE`}
		var definition string
		if err := listed.Scan(&found.name, &found.table, &definition); err != nil {
			return tree{}, err
		}
		if _, condition, isPartial := strings.Cut(definition, ` WHERE `); isPartial && found.isIndex() {
			found.condition = condition
		}
		return found, nil
	}
	found, exists, err := queryOne(r, scanTree, query, name)
	if err != nil || !exists {
		return tree{}, false, err
	}
	if err := r.readColumns(&found); err != nil {
		return tree{}, false, err
	}
	return found, true, nil
}

func (t *tree) isIndex() bool {
	return t.name != t.table
}

func (t *tree) describe() string {
	if t.isIndex() {
		return "the index " + t.name
	}
	return "the table " + t.name
}

// nameAfter is the least name that a later tree can have.
func (t *tree) nameAfter() string {
	return t.name + "\x01"
}

func (r Reader) readColumns(t *tree) error {
	var err error
	if t.isIndex() {
		t.key, err = queryAll(r, scanValue[string], `SELECT ifnull(name, 'rowid') FROM pragma_index_xinfo(?) ORDER BY seqno`, t.name)
		return err
	}

	t.columns, err = queryAll(r, scanValue[string], `SELECT name FROM pragma_table_info(?) ORDER BY cid`, t.name)
	if err != nil {
		return err
	}
	// Only a table without a rowid is itself an index, which is that of its primary key.
	t.key, err = queryAll(r, scanValue[string], `SELECT name FROM pragma_index_info(?) ORDER BY seqno`, t.name)
	if len(t.key) == 0 {
		t.key = []string{"rowid"}
	}
	return err
}

func columnList(columns []string) string {
	return strings.Join(lists.Convert(columns, quoted), ", ")
}

// quoted takes a name from the schema, which may be damaged. SQLite would read one in double quotes as a text, if it is
// no column's.
func quoted(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// query gives the tree's rows in order: all of them, or those after a key that is given as its parameters.
func (t *tree) query(isFromStart bool) string {
	source := quoted(t.table)
	if t.isIndex() {
		source += ` INDEXED BY ` + quoted(t.name)
	}
	conditions := `(` + t.condition + `)`
	if !isFromStart {
		conditions += ` AND (` + columnList(t.key) + `) > ` + parameterList(len(t.key))
	}
	return fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %s`,
		columnList(slices.Concat(t.key, t.columns)), source, conditions, columnList(t.key))
}

// treeKey is a place in a tree, with one of SQLite's values for each column of its key. Nil is before the first row.
type treeKey []any

// errEnough ends a query early.
var errEnough = errors.New("enough rows")

// eachRowAfter gives visit the values of each row after a key, until that says that it has had enough. It returns the key of
// that row, or nil at the tree's end.
func (r Reader) eachRowAfter(t *tree, after treeKey, visit func(values driverRow) (isEnough bool, err error)) (treeKey, error) {
	var last treeKey
	visitValues := func(next row) error {
		values := *next.(*driverRow)
		isEnough, err := visit(values)
		if err != nil || !isEnough {
			return err
		}
		for _, value := range values[:len(t.key)] {
			last = append(last, value)
		}
		return errEnough
	}
	err := r.eachRow(visitValues, t.query(after == nil), after...)
	if errors.Is(err, errEnough) {
		return last, nil
	}
	return nil, err
}

// verify checks the checksums in the values of one of the tree's rows.
func (t *tree) verify(values driverRow, covered coverage) error {
	if t.isIndex() {
		return nil
	}
	return namedRow{columns: t.columns, values: values[len(t.key):]}.verify(t.table, covered)
}

// rowWeight is what reading a row costs besides its bytes. A step of a check is bounded by the sum of both.
const rowWeight = 256

func weightOf(values driverRow) int {
	weight := rowWeight
	for _, value := range values {
		switch content := value.(type) {
		case string:
			weight += len(content)
		case []byte:
			weight += len(content)
		}
	}
	return weight
}
