package managing

import (
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Reader shows links to those who manage them, to viewers, and to every user where a domain shares its links.
//
// It reads a replica of each shard, after that has caught up with its leader. Without a quorum it shows what that holds.
type Reader struct {
	state    *usecase.State
	targets  *usecase.Targets
	selector *usecase.Selector
	fields   fieldChecker
}

// NewReader returns a Reader.
func NewReader(config Config) *Reader {
	return &Reader{state: config.State, targets: config.Targets, selector: config.Selector, fields: newFieldChecker(config)}
}

// Get shows a link, even after it has expired.
func (r *Reader) Get(by usecase.Caller, ref usecase.Ref) (usecase.Detail, error) {
	detail, _, err := r.read(by, ref, r.state.Links.Link)
	return detail, err
}

var errUnconfirmed = fmt.Errorf("%w, so nobody can say that the link does not exist", cluster.ErrNoQuorum)

func (r *Reader) read(by usecase.Caller, ref usecase.Ref, find usecase.Finder) (usecase.Detail, reading.Found, error) {
	key, err := usecase.KeyOf(r.state, ref)
	if err != nil {
		return usecase.Detail{}, reading.Found{}, err
	}
	found, err := usecase.Find(find, key, reading.IfPossible)
	if err != nil {
		return usecase.Detail{}, reading.Found{}, err
	}

	// A node that can't catch up still shows a link that it holds. But it can't be sure that another does not exist.
	if found.Record == nil || !found.Record.HoldsAliasAt(r.state.Now()) {
		return usecase.Detail{}, reading.Found{}, errAbsent(found)
	}
	if !r.selector.MayShow(by, *found.Record) {
		return usecase.Detail{}, reading.Found{}, usecase.ErrForbidden
	}
	detail, err := usecase.NewDescriber(r.state, by).Describe(*found.Record)
	return detail, found, err
}

func errAbsent(found reading.Found) error {
	if found.IsConfirmed {
		return usecase.ErrNotFound
	}
	return errUnconfirmed
}
