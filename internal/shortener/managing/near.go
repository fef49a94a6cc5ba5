package managing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/pace"
)

const (
	maxSuggestions = 5
	// keysEachSide bounds the aliases that are compared with a missing one. On a domain with more, those that start
	// very differently are left out.
	keysEachSide = 5000
	// maxCandidates bounds the links that are read, most of which the caller may not be allowed to see.
	maxCandidates = 100
	// maxTypos is how many characters of a near alias may differ.
	maxTypos = 2
)

// nearKey is a stored key, and how far its alias is from the missing one.
type nearKey struct {
	key      link.Key
	distance int
}

// Near suggests live links that the caller may see, and whose aliases are like one that is missing. The closest comes
// first.
func (r *Reader) Near(ctx context.Context, by usecase.Caller, missing usecase.Ref) ([]usecase.Detail, error) {
	key, err := usecase.KeyOf(r.state, missing)
	if err != nil {
		return nil, err
	}
	heavy := pace.Heavy{Party: fmt.Sprint("suggestions for user ", by.ID)}
	defer heavy.End()
	if err := heavy.Await(ctx); err != nil {
		return nil, err
	}
	neighbours, err := r.state.Links.KeysAround(ctx, key, keysEachSide)
	if err != nil {
		return nil, err
	}

	var records []link.Record
	for _, near := range closestTo(key, neighbours) {
		record, err := r.selector.ListedLink(by, near.key, store.Filter{})
		if err != nil {
			return nil, err
		}
		isSame := func(other link.Record) bool { return other.Key() == record.Key() }
		if record != nil && record.LiveAt(r.state.Now()) && !slices.ContainsFunc(records, isSame) {
			records = append(records, *record)
		}
		if len(records) == maxSuggestions {
			break
		}
	}
	return usecase.NewDescriber(r.state, by).DescribeAll(records)
}

func closestTo(missing link.Key, keys []link.Key) []nearKey {
	typed := looseAliasOf(missing)
	// The typo may be in the alias of a link that forwards the rest of the path.
	firstPart, _, hasRest := strings.Cut(typed, "/")
	var near []nearKey
	for _, key := range keys {
		alias := looseAliasOf(key)
		distance, isNear := distanceBetween(typed, alias)
		if !isNear && hasRest {
			distance, isNear = distanceBetween(firstPart, alias)
		}
		if isNear {
			near = append(near, nearKey{key: key, distance: distance})
		}
	}
	slices.SortFunc(near, func(a, b nearKey) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.key, b.key))
	})
	return near[:min(len(near), maxCandidates)]
}

func looseAliasOf(key link.Key) string {
	_, alias := key.Split()
	return link.LooseAlias(alias)
}

// distanceBetween counts the characters in which two aliases differ. They are near if those are few, or if one alias
// is the start of the other.
func distanceBetween(a, b string) (distance int, isNear bool) {
	lengthA, lengthB := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	shorter := min(lengthA, lengthB)
	lengthGap := max(lengthA, lengthB) - shorter
	if strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
		return lengthGap, shorter > 1
	}
	if lengthGap > maxTypos {
		return 0, false
	}
	distance = levenshtein.ComputeDistance(a, b)
	// Any two very short aliases differ in few characters.
	return distance, distance <= maxTypos && 2*distance <= shorter
}
