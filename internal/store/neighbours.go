package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// KeysAround gives the keys that are stored next to one, on its domain: up to limit before it, and as many after it.
// It leaves out pending links.
func (r Reader) KeysAround(key link.Key, limit int) ([]link.Key, error) {
	const keysBefore = `SELECT alias FROM links WHERE alias < ? ORDER BY alias DESC LIMIT ?`
	before, err := queryAll(r, scanValue[link.Key], keysBefore, key, limit)
	if err != nil {
		return nil, err
	}
	const keysAfter = `SELECT alias FROM links WHERE alias > ? ORDER BY alias LIMIT ?`
	after, err := queryAll(r, scanValue[link.Key], keysAfter, key, limit)
	if err != nil {
		return nil, err
	}

	domain, _ := key.Split()
	isOfOtherDomain := func(neighbour link.Key) bool {
		other, _ := neighbour.Split()
		return other != domain
	}
	return slices.DeleteFunc(slices.Concat(before, after), isOfOtherDomain), nil
}

var selectNeighbours = newLinkQuery(`
	SELECT * FROM (SELECT ` + linkColumns + ` FROM links l WHERE alias < ?1 ORDER BY alias DESC LIMIT 1)
	UNION ALL
	SELECT * FROM (SELECT ` + linkColumns + ` FROM links l WHERE alias > ?1 ORDER BY alias LIMIT 1)`)

// CheckMiss makes sure that Link has not missed a key because of damage. A row whose key has changed hides itself, and
// leads the search for some others astray. Either search ends next to that row.
func (r Reader) CheckMiss(key link.Key) error {
	if r.memory.mayLackRows.Load() {
		return errMayLackRows
	}
	covered := r.coverage()
	if covered == noLinkCovered {
		return nil
	}
	verify := func(neighbour row) error {
		_, err := scanLink(neighbour)
		return err
	}
	return r.eachRow(verify, selectNeighbours[covered], string(key))
}
