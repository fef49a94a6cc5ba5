package managing

import (
	"context"
	"errors"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

// Editor changes and deletes links. Once one of its methods returns, no ready node serves what was there before.
type Editor struct {
	state  *usecase.State
	fields fieldChecker
	keep   link.Lifetime
}

// NewEditor returns an Editor.
func NewEditor(config Config) *Editor {
	return &Editor{state: config.State, fields: newFieldChecker(config), keep: config.Keep}
}

// Edit changes a link, and returns it.
func (e *Editor) Edit(ctx context.Context, by usecase.Caller, ref usecase.Ref, fields Fields) (usecase.Detail, error) {
	key, err := usecase.KeyOf(e.state, ref)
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

	command := fsm.Edit{By: by.Credential, Alias: string(key), Change: frozen.FromChange(change), Keep: e.keep}
	edited, err := usecase.SubmitFor(ctx, e.state, key, cluster.Edit, command)
	if err != nil {
		return usecase.Detail{}, usecase.BlameIf("owner", err, fsm.ErrNoUser)
	}
	return usecase.NewDescriber(e.state, by).Describe(edited.ToRecord())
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
	if found.Record != nil && by.Manages(found.Record.Owner) {
		before = *found.Record
	}
	after := before.With(change)
	return routing.CheckStart(after.Routing().StartsAt, after.ExpiresAt)
}

// Delete removes links with their statistics. For each it gives nil, or the reason why that one was refused.
func (e *Editor) Delete(ctx context.Context, by usecase.Caller, refs ...usecase.Ref) ([]error, error) {
	keys := make([]link.Key, len(refs))
	for i, ref := range refs {
		key, err := usecase.KeyOf(e.state, ref)
		// An alias that no link could have is sent as an empty one. So it is not found, and still has its result.
		if err != nil && !errors.Is(err, usecase.ErrNotFound) {
			return nil, err
		}
		keys[i] = key
	}

	refusals := make([]error, len(keys))
	keyAt := func(position int) link.Key { return keys[position] }
	weigh := func(position int) int { return usecase.WeighText(string(keys[position])) }
	deleteIn := func(shard string, remaining []int) (elsewhere []int, err error) {
		for len(remaining) > 0 {
			sent := remaining[:usecase.CountForEntry(remaining, weigh)]
			remaining = remaining[len(sent):]

			aliases := lists.Convert(sent, func(position int) string { return string(keys[position]) })
			results, err := usecase.Submit(ctx, e.state, shard, cluster.Edit, fsm.Delete{By: by.Credential, Aliases: aliases})
			if err != nil {
				return nil, err
			}
			for i, refusal := range results {
				refusals[sent[i]] = refusal.Err()
				if refusal == fsm.ErrNotMine {
					elsewhere = append(elsewhere, sent[i])
				}
			}
		}
		return elsewhere, nil
	}

	if err := usecase.Scatter(ctx, e.state, usecase.Positions(len(keys)), keyAt, deleteIn); err != nil {
		return nil, err
	}
	return refusals, nil
}
