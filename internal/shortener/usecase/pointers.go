package usecase

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/frozen"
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

// FreeIfUnused removes the pointer that holds an alias, and reports whether it has. It does so if the pointer's link is
// gone for good, or is in the bin and may be displaced by the caller.
//
// A link and its pointers may lie in different shards, so they can't be removed together. A pointer that is left over
// serves nobody, and stays until its alias is wanted.
func FreeIfUnused(ctx context.Context, state *State, by Caller, d *domain.Domain, alias string) (bool, error) {
	pointer, found, err := pointerUnder(state, d, alias)
	if err != nil || pointer == nil || found.Record != nil {
		return false, err
	}

	if deleted := found.Deleted; deleted != nil {
		giveUp := fsm.GiveUpDeleted{By: by.Credential, Alias: deleted.Key(), CreatedAt: deleted.CreatedAt}
		_, err := SubmitFor(ctx, state, deleted.Key(), cluster.Edit, giveUp)
		if errors.Is(err, fsm.ErrAliasTaken) || errors.Is(err, fsm.ErrAliasHeld) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	err = unpoint(ctx, state, *pointer)
	return err == nil, err
}

// ReviewPointersAbove must come before a new alias that has several parts. Who may make that depends on the links of its
// shorter starts, and a pointer among those only knows its link as it was at the last review.
func ReviewPointersAbove(ctx context.Context, state *State, by Caller, d *domain.Domain, alias string) error {
	if by.ManagesAll() {
		return nil
	}
	parts := strings.Split(alias, "/")
	for count := 1; count < len(parts); count++ {
		if err := reviewPointer(ctx, state, d, strings.Join(parts[:count], "/")); err != nil {
			return err
		}
	}
	return nil
}

func reviewPointer(ctx context.Context, state *State, d *domain.Domain, alias string) error {
	pointer, found, err := pointerUnder(state, d, alias)
	if err != nil || pointer == nil {
		return err
	}
	renamed := cmp.Or(found.Record, found.Deleted)
	if renamed == nil {
		return unpoint(ctx, state, *pointer)
	}

	current := link.PointerTo(renamed.Link, pointer.Alias, pointer.CreatedAt)
	if *current.Rules.Pointer == *pointer.Rules.Pointer {
		return nil
	}
	_, err = SubmitFor(ctx, state, current.Key(), cluster.Edit, fsm.Repoint{Pointer: frozen.FromLink(current)})
	return err
}

// pointerUnder gives the pointer that holds an alias, or nil, and the link that it leads to.
func pointerUnder(state *State, d *domain.Domain, alias string) (*link.Link, reading.Found, error) {
	if !state.HasVersion(fsm.PeopleVersion) {
		return nil, reading.Found{}, nil
	}
	// Looking as a visitor does also finds the holder of another spelling. It may find a shorter alias too, or one of the
	// default domain, and those don't hold this one.
	match, err := state.FindHeld(fsm.PathRequest{Host: d.Host, Path: alias, Now: state.Now()})
	if err != nil || match.Link == nil || !match.Link.IsPointer() {
		return nil, reading.Found{}, err
	}
	if wanted := (link.Link{Domain: d.ID, Alias: alias}); match.Link.LooseKey() != wanted.LooseKey() {
		return nil, reading.Found{}, nil
	}
	found, err := Follow(state.Links.Link, *match.Link, reading.Confirmed)
	return match.Link, found, err
}

func unpoint(ctx context.Context, state *State, pointer link.Link) error {
	_, err := SubmitFor(ctx, state, pointer.Key(), cluster.Edit, fsm.Unpoint{Alias: pointer.Key(), CreatedAt: pointer.CreatedAt})
	return err
}
