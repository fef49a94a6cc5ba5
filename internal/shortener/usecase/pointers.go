package usecase

import (
	"cmp"
	"context"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
)

// StoredKeys gives the key that each link is stored under. That differs from the given one if it is a later alias.
func StoredKeys(ctx context.Context, state *State, keys []link.Key) ([]link.Key, error) {
	if !state.HasVersion(fsm.PeopleVersion) {
		return keys, nil
	}
	holders, err := state.LinksUnder(ctx, keys)
	if err != nil {
		return nil, err
	}

	stored := slices.Clone(keys)
	for i, holder := range holders {
		if holder == nil || !holder.IsPointer() {
			continue
		}
		found, err := Follow(state.Links.Link, *holder, reading.IfPossible)
		if err != nil {
			return nil, err
		}
		if found.Record != nil || found.Deleted != nil {
			stored[i] = holder.Rules.Pointer.To
		}
	}
	return stored, nil
}

// StoredKeyOf is KeyOf, and then StoredKeys.
func StoredKeyOf(ctx context.Context, state *State, ref Ref) (link.Key, error) {
	key, err := KeyOf(state, ref)
	if err != nil {
		return "", err
	}
	stored, err := StoredKeys(ctx, state, []link.Key{key})
	if err != nil {
		return "", err
	}
	return stored[0], nil
}

// Finder is one of the ways in which a reading.Reader reads a link.
type Finder func(link.Key, reading.Freshness) (reading.Found, error)

// Find reads the link that an alias stands for, whether that is its first alias or a later one.
func Find(find Finder, key link.Key, freshness reading.Freshness) (reading.Found, error) {
	found, err := find(key, freshness)
	if err != nil || found.Record == nil || !found.Record.IsPointer() {
		return found, err
	}
	return Follow(find, found.Record.Link, freshness)
}

// Follow reads the link that a pointer leads to. It finds nothing if that is gone for good, even if another has its key.
func Follow(find Finder, pointer link.Link, freshness reading.Freshness) (reading.Found, error) {
	wanted := pointer.Rules.Pointer
	found, err := find(wanted.To, freshness)
	if err != nil {
		return reading.Found{}, err
	}
	if holder := cmp.Or(found.Record, found.Deleted); holder == nil || !wanted.LeadsTo(holder.Link) {
		return reading.Found{IsConfirmed: found.IsConfirmed}, nil
	}
	return found, nil
}

// FreeIfUnused removes the pointer that holds an alias, if its link is gone for good, and reports whether it has.
//
// A link and its pointers may lie in different shards, so they can't be removed together. A pointer that is left over
// serves nobody, and stays until its alias is wanted.
func FreeIfUnused(ctx context.Context, state *State, d *domain.Domain, alias string) (bool, error) {
	if !state.HasVersion(fsm.PeopleVersion) {
		return false, nil
	}
	// Looking as a visitor does also finds the holder of another spelling.
	match, err := state.FindHeld(fsm.PathRequest{Host: d.Host, Path: alias, Now: state.Now()})
	if err != nil || match.Link == nil || !match.Link.IsPointer() {
		return false, err
	}
	found, err := Follow(state.Links.Link, *match.Link, reading.Confirmed)
	if err != nil || found.Record != nil || found.Deleted != nil {
		return false, err
	}

	key := match.Link.Key()
	_, err = SubmitFor(ctx, state, key, cluster.Edit, fsm.Unpoint{Alias: key, CreatedAt: match.Link.CreatedAt})
	return err == nil, err
}
