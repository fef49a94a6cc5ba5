package store

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/frozen"
)

// SQLite notices a page whose structure is broken, but not a value that has changed into another. So each row from which
// a link's target can come has a checksum, and every read of the row verifies it:
//
//	links, pending_links   a column, which covers the key too. See linkRow
//	domains                a column, which covers the id, the host and the settings
//	the bin, the history   each stored link is a checked blob
//	holding, directory     checked blobs
//
// Damage anywhere else shows when the replicas are compared.

// checksumsFormat is the first format that has checksums.
const checksumsFormat = 2

// sumOf has 31 bits, which SQLite stores in four bytes. It is stored, so it never changes.
func sumOf(content []byte) int64 {
	return int64(xxhash.Sum64(content) & math.MaxInt32)
}

// appendText puts the length first, so that no byte can pass unnoticed from one value to the next.
func appendText[Text ~string | ~[]byte](content []byte, text Text) []byte {
	content = binary.AppendUvarint(content, uint64(len(text)))
	return append(content, text...)
}

func appendInteger[Integer ~int64](content []byte, number Integer) []byte {
	return binary.BigEndian.AppendUint64(content, uint64(number))
}

// coverage says which links of a database have a checksum. It only rises, unless the database is replaced.
type coverage int32

const (
	noLinkCovered coverage = iota
	// While only some are covered, a link without a checksum is one of format 1. Afterwards it is a damaged one.
	someLinksCovered
	allLinksCovered
)

// checksumPlace stands in a query for the checksum of the link l.
const checksumPlace = `{checksum}`

// fillIn gives a query as it has to be for this coverage. No link has the checksum -1.
func (c coverage) fillIn(query string) string {
	columns := [...]string{noLinkCovered: `NULL`, someLinksCovered: `l.checksum`, allLinksCovered: `ifnull(l.checksum, -1)`}
	return strings.ReplaceAll(query, checksumPlace, columns[c])
}

// linkQuery is a query that has a checksumPlace, as it is for each coverage.
type linkQuery [allLinksCovered + 1]string

func newLinkQuery(query string) linkQuery {
	var filledIn linkQuery
	for c := range filledIn {
		filledIn[c] = coverage(c).fillIn(query)
	}
	return filledIn
}

// coverage must be taken before the query that it is for. If it rises in between, the query is merely less strict.
func (r Reader) coverage() coverage {
	return coverage(r.memory.coverage.Load())
}

func (r Reader) readCoverage(format int) (coverage, error) {
	if format < checksumsFormat {
		return noLinkCovered, nil
	}
	isUnfinished, _, err := queryOne(r, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM checksum_backfill)`)
	if err != nil || isUnfinished {
		return someLinksCovered, err
	}
	return allLinksCovered, nil
}

// namedRow is a row of any table, with the names of its columns.
type namedRow struct {
	columns []string
	values  driverRow
}

// valueOf gives nil for a column that the row lacks, as it does for NULL.
func (r namedRow) valueOf(column string) any {
	position := slices.Index(r.columns, column)
	if position < 0 {
		return nil
	}
	return r.values[position]
}

// verify checks all the checksums of a row of that table, if it has any.
func (r namedRow) verify(table string, covered coverage) error {
	switch table {
	case "links", "pending_links":
		return verifyWholeLink(&r.values, covered)
	case "domains":
		return r.verifyDomain()
	case "deleted_links":
		return r.verifyBlobs(table, "link", "visits")
	case "history":
		return r.verifyBlobs(table, "before", "after")
	case "holding", "directory":
		return r.verifyBlobs(table, table)
	}
	return nil
}

func (r namedRow) verifyBlobs(table string, columns ...string) error {
	for _, column := range columns {
		blob, isSet := r.valueOf(column).([]byte)
		if !isSet {
			continue
		}
		if _, isSound := openChecked(blob); !isSound {
			return damage.Found("the row %.200q of the table %s fails its checksum", keyOf(frozen.Row{r.values[0]}), table)
		}
	}
	return nil
}

func (r namedRow) verifyDomain() error {
	wanted := driverRow{r.valueOf("id"), r.valueOf("host"), r.valueOf("settings"), r.valueOf("checksum")}
	var stored domainRow
	if err := wanted.Scan(&stored.id, &stored.host, &stored.settings, &stored.checksum); err != nil {
		return err
	}
	return stored.verify()
}
