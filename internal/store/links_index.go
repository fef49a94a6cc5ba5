package store

import (
	"encoding/json"
	"math"

	"github.com/skiff/skiff/internal/link"
)

// index is a range of a table that has links in the order of their creation. Its texts are those of a walk.
type index struct {
	table string
	// ofPending names the table in which this index has the pending links. That may be the same table. It is empty for an index
	// that never has any, such as that of tags.
	ofPending string
	within    string
	tagOrTeam any
	// needsSorting means that it is several ranges, one for each spelling of a tag.
	needsSorting bool
	// length is how many links it has, or any number above slowSearchLinks for a long one.
	length int64
}

const ownerTable = `links w INDEXED BY links_by_owner`

var (
	allLinks    = index{table: `links w INDEXED BY links_by_creation`, ofPending: `pending_links w`, within: `TRUE`, length: math.MaxInt64}
	ownerIndex  = index{table: ownerTable, ofPending: `pending_links w INDEXED BY pending_links_by_owner`, within: `w.owner = ?1`}
	domainIndex = index{table: `domain_links w`, ofPending: `domain_links w`, within: `w.domain = ?3`}
	textsIndex  = index{table: `link_texts w`, ofPending: `link_texts w`, within: `TRUE`}
)

func (i index) isShort() bool {
	return i.length <= slowSearchLinks
}

// narrowestIndex picks the shortest index that has all of the filter's links.
func (l listing) narrowestIndex() (index, error) {
	candidates, err := l.reader.indexesFor(l.filter)
	if err != nil {
		return index{}, err
	}
	// Measuring is not free, and a plain list has no choice anyway.
	if !l.filter.isSearch() && !l.filter.ByVisits {
		return append(candidates, allLinks)[0], nil
	}

	narrowest := allLinks
	for _, candidate := range candidates {
		candidate.length, err = l.reader.countIn(candidate, l.filter, nil, slowSearchLinks+1)
		if err != nil {
			return index{}, err
		}
		if candidate.length < narrowest.length {
			narrowest = candidate
		}
	}
	return narrowest, nil
}

// indexesFor gives an index for each of the filter's conditions that has one.
func (r Reader) indexesFor(filter Filter) ([]index, error) {
	var indexes []index
	if filter.Owner != link.Nobody {
		indexes = append(indexes, ownerIndex)
	}
	if filter.Team != link.NoTeam {
		indexes = append(indexes, index{table: `team_links w`, within: `w.team = ?2`, tagOrTeam: filter.Team})
	}
	if filter.hasIndexedDomain() {
		indexes = append(indexes, domainIndex)
	}
	for _, tag := range filter.Tags {
		ofTag, err := r.indexOfTag(tag)
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, ofTag)
	}
	return indexes, nil
}

func (r Reader) indexOfTag(tag string) (index, error) {
	spellings, err := r.tagSpellings(tag)
	if err != nil {
		return index{}, err
	}
	if len(spellings) == 1 {
		return index{table: `tagged w`, within: `w.tag = ?2`, tagOrTeam: spellings[0]}, nil
	}

	list, err := json.Marshal(spellings)
	if err != nil {
		return index{}, err
	}
	within := `w.tag IN (SELECT value FROM json_each(?2))`
	return index{table: `tagged w`, within: within, tagOrTeam: string(list), needsSorting: true}, nil
}

// countIn counts the rows of one of a filter's indexes, up to a limit. The slots are as ownSlotsOf gives them.
func (r Reader) countIn(counted index, filter Filter, slots []byte, limit int) (int64, error) {
	var domain link.DomainID
	link.Assign(&domain, filter.Domain)

	conditions := counted.within + ` AND ` + isInSlots(LinksTable, "w.alias", "?4")
	rows := `SELECT 1 FROM ` + counted.table + ` WHERE ` + conditions
	hasPendingApart := counted.ofPending != "" && counted.ofPending != counted.table
	if hasPendingApart && r.PendingLinks() > 0 {
		rows += ` UNION ALL SELECT 1 FROM ` + counted.ofPending + ` WHERE ` + conditions
	}
	query := `SELECT count(*) FROM (` + rows + ` LIMIT ?5)`
	count, _, err := queryOne(r, scanValue[int64], query, filter.Owner, counted.tagOrTeam, domain, slots, limit)
	return count, err
}
