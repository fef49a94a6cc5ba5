package managing

import (
	"context"
	"errors"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Rename gives a link a new alias on its domain, and returns the link. Its earlier aliases go on leading to it.
func (e *Editor) Rename(ctx context.Context, by usecase.Caller, ref usecase.Ref, typedAlias string) (usecase.Detail, error) {
	key, err := usecase.KeyOf(e.state, ref)
	if err != nil {
		return usecase.Detail{}, err
	}
	before, err := e.findToRename(by, key)
	if err != nil {
		return usecase.Detail{}, err
	}
	after, err := e.rename(ctx, by, before, link.StoredAlias(typedAlias))
	if err != nil {
		return usecase.Detail{}, err
	}
	return usecase.NewDescriber(e.state, by).Describe(after)
}

// RenameInTurn gives a link each of the aliases that an export lists for it, unless it has them already.
func (e *Editor) RenameInTurn(ctx context.Context, by usecase.Caller, key link.Key, aliases []string) error {
	record, err := e.findToRename(by, key)
	if err != nil || slices.Equal(record.LaterAliases(), aliases) {
		return err
	}
	for _, alias := range aliases {
		record, err = e.rename(ctx, by, record, link.StoredAlias(alias))
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Editor) findToRename(by usecase.Caller, key link.Key) (link.Record, error) {
	if err := by.Check(account.WriteScope); err != nil {
		return link.Record{}, err
	}
	found, err := usecase.Find(e.state.Links.Link, key, reading.Confirmed)
	if err != nil {
		return link.Record{}, err
	}
	if found.Record == nil || !found.Record.HoldsAliasAt(e.state.Now()) {
		return link.Record{}, usecase.ErrNotFound
	}
	if !by.Manages(found.Record.Link) {
		return link.Record{}, usecase.ErrForbidden
	}
	return *found.Record, nil
}

func (e *Editor) rename(ctx context.Context, by usecase.Caller, before link.Record, alias string) (link.Record, error) {
	// A link may go back to its first alias, even if that could not be chosen today.
	if alias != before.Alias {
		if err := e.point(ctx, by, before.Link, alias); err != nil {
			return link.Record{}, blameAlias(err)
		}
	}

	command := fsm.Rename{By: by.Credential, Alias: before.Key(), CreatedAt: before.CreatedAt, To: alias, Keep: e.keeping.Expired}
	renamed, err := usecase.SubmitFor(ctx, e.state, before.Key(), cluster.Edit, command)
	return renamed.ToRecord(), blameAlias(err)
}

// point makes an alias lead to a link.
func (e *Editor) point(ctx context.Context, by usecase.Caller, to link.Link, alias string) error {
	if err := link.CheckCustomAlias(alias); err != nil {
		return err
	}
	if !to.HasRoomFor(alias) {
		return fsm.ErrTooManyAliases
	}
	onDomain, found := e.state.Machine.Domains().WithID(to.Domain)
	if !found {
		return fsm.ErrNoDomain
	}
	if err := usecase.ReviewPointersAbove(ctx, e.state, by, onDomain, alias); err != nil {
		return err
	}
	if _, err := usecase.FreeIfUnused(ctx, e.state, by, onDomain, alias); err != nil {
		return err
	}

	pointer := link.PointerTo(to, alias, e.state.Now())
	_, err := usecase.SubmitFor(ctx, e.state, pointer.Key(), cluster.Edit, fsm.Point{By: by.Credential, Pointer: frozen.FromLink(pointer)})
	return err
}

func blameAlias(err error) error {
	for _, kind := range []error{link.ErrInvalid, fsm.ErrAliasTaken, fsm.ErrAliasHeld, fsm.ErrPathTaken, fsm.ErrTooManyAliases} {
		if errors.Is(err, kind) {
			return usecase.FieldError{Field: "alias", Err: err}
		}
	}
	return err
}
