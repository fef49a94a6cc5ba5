package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// In a cluster with several shards, a table's rows either belong to a slot and move with it, or belong to the catalogue
// and are copied to every shard. A new table only has to be declared here for that. The rest are a shard's own business,
// or are indexes that it builds from the rows that it gets.

// table declares a table whose rows travel between shards.
type table struct {
	// number is stored and sent, so none ever gets another meaning.
	number uint8
	name   string
	// columns are those that travel. The first is the key, with which the primary key begins.
	columns []string
	keyType keyType

	// slotOf gives the slot of a key. It is only set for a table that moves.
	slotOf func(key []byte) slot.Slot
	// added and remove are only set if other tables, or the totals, have to follow the rows.
	added  func(tx *Tx, t *table, rows []frozen.Row) error
	remove func(tx *Tx, keys []link.Key) error

	// counters are columns of a catalogue's table that each shard keeps for itself. They start at 0.
	counters []string
	// unique is a column of a catalogue's table, besides the key, in which no two rows are alike.
	unique string
}

type keyType int

const (
	textKey keyType = iota
	blobKey
	integerKey
)

// The numbers of the tables that others have to know by name.
const (
	LinksTable         = 1
	historyTable       = 7
	webhookEventsTable = 10
	heirsTable         = 20
)

// movingTables are copied in this order. A move that is under way stores how many of them are done, so add at the end.
var movingTables = []*table{
	{
		number: LinksTable,
		name:   "links",
		columns: []string{
			"alias", "created_at", "expires_at", "remove_at", "displaced", "owner", "rules", "title", "tags", "strategy",
			"salt", "url", "checksum",
		},
		slotOf: slotOfLink,
		added:  indexMovedLinks,
		remove: removeMovedLinks,
	},
	{
		number:  2,
		name:    "visits",
		columns: []string{"alias", "created_at", "owner", "visits", "bots", "day", "day_visits", "sources", "detail_since", "timeline"},
		slotOf:  slotOfLink,
		added:   countMovedVisits,
		remove:  removeMovedVisits,
	},
	{number: 3, name: "visit_days", columns: []string{"alias", "day", "visits"}, slotOf: slotOfLink},
	{number: 4, name: "loose_aliases", columns: []string{"loose", "alias"}, slotOf: slotOfLink},
	{
		number:  5,
		name:    "receipts",
		columns: []string{"id", "digest", "remove_at", "link", "first_keys"},
		keyType: blobKey,
		slotOf:  SlotOfIdempotencyRecord,
	},
	{
		number:  6,
		name:    "deleted_links",
		columns: []string{"alias", "loose", "deleted_at", "remove_at", "owner", "team", "link", "visits"},
		slotOf:  slotOfLink,
	},
	{
		number:  historyTable,
		name:    "history",
		columns: []string{"id", "time", "user", "bulk", "action", "link_created_at", "before", "after"},
		slotOf:  slotOfChange,
	},
	{
		number:  8,
		name:    "visit_pages",
		columns: []string{"id", "alias", "in_bin", "first_day", "last_day", "detail_since", "timeline"},
		slotOf:  slotOfChange,
		added:   countMovedPages,
		remove:  removeMovedPages,
	},
	{number: 9, name: "expiries", columns: []string{"id"}, slotOf: slotOfExpiry},
	{
		number:  webhookEventsTable,
		name:    "webhook_events",
		columns: []string{"id", "hook", "number", "event_id", "due_at", "failures", "event"},
		slotOf:  slotOfChange,
	},
}

// catalogueTables are in the order of their numbers, in which the changes of one command are copied.
var catalogueTables = []*table{
	{number: heirsTable, name: "heirs", columns: []string{"owner", "heir", "name", "removed_by"}, keyType: integerKey},
	{
		number: 21,
		name:   "users",
		columns: []string{
			"id", "name", "email", "password", "role", "quota", "created_at", "last_login", "key_rate", "disabled", "teams",
			"invitation", "invited_until", "issuer", "subject", "group_teams",
		},
		keyType:  integerKey,
		counters: []string{"made", "made_on", "links", "visits"},
		unique:   "name",
	},
	{
		number:  22,
		name:    "keys",
		columns: []string{"hash", "user", "name", "rate", "created_at", "receipt", "scopes", "expires_at"},
		keyType: blobKey,
	},
	{number: 23, name: "sessions", columns: []string{"hash", "user", "key", "remove_at", "vouched"}, keyType: blobKey},
	{
		number:   24,
		name:     "domains",
		columns:  []string{"id", "host", "created_at", "settings", "closed", "checksum"},
		keyType:  integerKey,
		counters: []string{"links"},
		unique:   "host",
	},
	{number: 25, name: "alias_key", columns: []string{"id", "key"}, keyType: integerKey},
	{number: 26, name: "directory", columns: []string{"id", "directory"}, keyType: integerKey},
	{number: 27, name: "teams", columns: []string{"id", "name", "created_at"}, keyType: integerKey, unique: "name"},
	{
		number:  28,
		name:    "events",
		columns: []string{"id", "time", "user", "action", "kind", "subject", "differences"},
		keyType: integerKey,
	},
	{number: 29, name: "leases", columns: []string{"duty", "holder", "until"}},
	{number: 30, name: "duty_notes", columns: []string{"name", "version", "value"}},
	{number: 31, name: "webhooks", columns: []string{"id", "hook"}},
}

func slotOfLink(key []byte) slot.Slot {
	return slot.Of(link.Key(key))
}

func tableNumbered(tables []*table, number uint8) (*table, error) {
	for _, t := range tables {
		if t.number == number {
			return t, nil
		}
	}
	return nil, fmt.Errorf("no table of that kind has the number %d", number)
}

func (t *table) key() string {
	return t.columns[0]
}

func (t *table) columnList() string {
	return strings.Join(t.columns, ", ")
}

// bind gives a key as a parameter of a query.
func (t *table) bind(key []byte) any {
	switch t.keyType {
	case textKey:
		return string(key)
	case integerKey:
		// A key that is no number matches no row.
		number, err := strconv.ParseInt(string(key), 10, 64)
		if err != nil {
			return nil
		}
		return number
	default:
		// The driver would take nil for NULL.
		return append([]byte{}, key...)
	}
}

// keyOf gives a row's key as it travels. An integer is written out in digits, as CAST(key AS BLOB) does.
func keyOf(row frozen.Row) string {
	switch key := row[0].(type) {
	case string:
		return key
	case []byte:
		return string(key)
	default:
		return fmt.Sprint(key)
	}
}

// integerIn reads one of a row's integers, and gives 0 for NULL.
func (t *table) integerIn(row frozen.Row, column string) int64 {
	switch value := t.valueIn(row, column).(type) {
	case int64:
		return value
	case uint64: // CBOR gives this for what is not negative.
		return int64(value)
	default:
		return 0
	}
}

func (t *table) valueIn(row frozen.Row, column string) any {
	return row[slices.Index(t.columns, column)]
}

// check refuses rows that don't fit the table, which would stop every replica that tried to store them.
func (t *table) check(rows frozen.Rows) error {
	for _, row := range rows.Rows {
		if len(row) != len(t.columns) {
			return fmt.Errorf("a row of %s has %d values in place of %d", t.name, len(row), len(t.columns))
		}
	}
	if len(rows.Rows) > 0 && rows.Rows[0][0] == nil {
		return fmt.Errorf("the first row of %s lacks its key", t.name)
	}
	return nil
}
