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
