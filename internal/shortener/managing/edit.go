package managing

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Editor changes, renames, deletes and restores links. Once one of its methods returns, no ready node serves what was there before.
type Editor struct {
	state   *usecase.State
	fields  fieldChecker
	keeping fsm.Keeping
}

// NewEditor returns an Editor.
func NewEditor(config Config) *Editor {
	return &Editor{state: config.State, fields: newFieldChecker(config), keeping: config.keeping()}
}

func (c Config) keeping() fsm.Keeping {
	return fsm.Keeping{Expired: c.Keep, Deleted: c.KeepDeleted}
}

// Edit changes a link, and returns it.
func (e *Editor) Edit(ctx context.Context, by usecase.Caller, ref usecase.Ref, fields Fields) (usecase.Detail, error) {
	key, err := usecase.StoredKeyOf(ctx, e.state, ref)
	if err != nil {
		return usecase.Detail{}, err
	}
	change, err := e.fields.changeFor(ctx, by, fields)
	if err != nil {
		return usecase.Detail{}, err
	}
	// A mistyped year would have the link swept at once, with its statistics.
	if change.ExpiresAt != nil && *change.ExpiresAt <= e.state.Now() {
		return usecase.Detail{}, errExpiryPassed
	}
	if err := e.checkStart(by, key, change); err != nil {
		return usecase.Detail{}, err
	}

	command := fsm.Edit{By: by.Credential, Alias: string(key), Change: frozen.FromChange(change), Keep: e.keeping.Expired}
	edited, err := usecase.SubmitFor(ctx, e.state, key, cluster.Edit, command)
	if err != nil {
		return usecase.Detail{}, usecase.BlameIf("utm", blameHandOver(err), fsm.ErrTargetTooLong)
	}
	return usecase.NewDescriber(e.state, by).Describe(edited.ToRecord())
}

// blameHandOver names the field if a link could not go to its new owner or team.
func blameHandOver(err error) error {
	if errors.Is(err, fsm.ErrNoTeam) || errors.Is(err, fsm.ErrNotInTeam) {
		return usecase.FieldError{Field: "team", Err: err}
	}
	return usecase.BlameIf("owner", err, fsm.ErrNoUser)
}

// checkStart refuses a change after which a link would never be live. It only guards against a slip, so it goes by what
// a replica holds. A link that is missing there, or is somebody else's, is left for the state machine to refuse.
func (e *Editor) checkStart(by usecase.Caller, key link.Key, change link.Change) error {
	if change.StartsAt == nil && change.ExpiresAt == nil {
		return nil
	}
	found, err := e.state.Links.Link(key, reading.AsHeld)
	if err != nil {
		return err
	}
	before := link.Record{Link: link.Link{ExpiresAt: link.Never}}
	if found.Record != nil && by.Manages(found.Record.Link) {
		before = *found.Record
	}
	after := before.With(change)
	return routing.CheckStart(after.Routing().StartsAt, after.ExpiresAt)
}

// Delete puts a link into the bin. Until the cluster has the version for that, the link is gone for good.
func (e *Editor) Delete(ctx context.Context, by usecase.Caller, ref usecase.Ref) error {
	return e.remove(ctx, by, ref, fsm.Delete{KeepDeleted: e.keeping.Deleted})
}

// Purge removes a link for good, whether or not it is in the bin.
func (e *Editor) Purge(ctx context.Context, by usecase.Caller, ref usecase.Ref) error {
	return e.remove(ctx, by, ref, fsm.Delete{Purge: true})
}

func (e *Editor) remove(ctx context.Context, by usecase.Caller, ref usecase.Ref, command fsm.Delete) error {
	key, err := usecase.StoredKeyOf(ctx, e.state, ref)
	if err != nil {
		return err
	}
	if !e.state.HasVersion(fsm.PeopleVersion) {
		if err := e.state.CatchUp(); err != nil {
			return err
		}
	}
	if !e.HasBin() {
		command = fsm.Delete{}
	}
	command.By = by.Credential
	command.Aliases = []string{string(key)}

	owner := func() string { return e.state.Shards.ShardOf(key) }
	_, err = usecase.AtOwner(e.state, owner, usecase.WriteTimeout, func(shard string) (struct{}, error) {
		refusals, err := usecase.Submit(ctx, e.state, shard, cluster.Edit, command)
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, refusals[0].Err()
	})
	return err
}

// HasBin reports whether the cluster has the version that keeps deleted links and the history.
func (e *Editor) HasBin() bool {
	return e.state.HasVersion(fsm.PeopleVersion)
}

// Restore brings a link back from the bin, and returns it. With the number of one of its changes, it undoes that instead.
func (e *Editor) Restore(ctx context.Context, by usecase.Caller, ref usecase.Ref, change int64) (usecase.Detail, error) {
	if change < 0 {
		return usecase.Detail{}, usecase.InvalidField("change", "id: it is negative")
	}
	key, err := usecase.StoredKeyOf(ctx, e.state, ref)
	if err != nil {
		return usecase.Detail{}, err
	}

	command := fsm.Restore{By: by.Credential, Alias: key, Change: change, Keeping: e.keeping}
	restored, err := usecase.SubmitFor(ctx, e.state, key, cluster.Edit, command)
	if errors.Is(err, fsm.ErrNoUser) || errors.Is(err, fsm.ErrNoTeam) {
		return usecase.Detail{}, fmt.Errorf("%w, as the link's former owner or team has been removed", fsm.ErrCannotUndo)
	}
	if err != nil {
		return usecase.Detail{}, err
	}
	return usecase.NewDescriber(e.state, by).Describe(restored.ToRecord())
}
