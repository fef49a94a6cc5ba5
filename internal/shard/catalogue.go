package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/notify"
)

// The catalogue is all that does not belong to a link: users, keys, sign-ins, domains and the directory. It is changed in
// main. Each other shard fetches the changes, and commits them through its own log.

const (
	catalogueInterval = 100 * time.Millisecond
	// copyTimeout bounds one round of copying, which a later one takes up where it has stopped.
	copyTimeout = 2 * time.Second
	// offerTimeout is how long a change that takes nothing away waits for a shard.
	offerTimeout = time.Second
)

type catalogue struct {
	changesCall *Call[directory.Stamp, fsm.CopyCatalogue]
	syncCall    *Call[syncRequest, struct{}]
	// copies lets the requests that need the catalogue at the same time share one trip.
	copies *batch.Batcher[struct{}, struct{}]
}

func (r *Router) registerCatalogueCalls() {
	r.catalogue.changesCall = NewCall(r, "catalogue changes", r.serveChanges)
	r.catalogue.syncCall = NewCall(r, "sync catalogue", r.serveSync)

	limits := batch.Limits{Items: 256, Running: 2, Waiting: 128, Timeout: copyTimeout}
	r.catalogue.copies = batch.New(limits, func(ctx context.Context, waiting []struct{}) ([]struct{}, error) {
		return waiting, r.copyCatalogue(ctx)
	})
}

func (r *Router) catalogueStamp() directory.Stamp {
	holding := r.config.Machine.Holding()
	if holding == nil {
		return directory.Stamp{}
	}
	return holding.Catalogue
}

// serveChanges runs in main. It gives the command that takes a copy of the catalogue further.
func (r *Router) serveChanges(ctx context.Context, from directory.Stamp) (fsm.CopyCatalogue, error) {
	if err := r.config.Node.CatchUp(ctx); err != nil {
		return fsm.CopyCatalogue{}, err
	}
	holding := r.config.Machine.Holding()
	if holding == nil || !holding.KeepsCatalogue() {
		return fsm.CopyCatalogue{}, fsm.ErrNotMine
	}

	after := from.Number
	if from.Origin != holding.Catalogue.Origin {
		after = 0
	}
	page, err := r.config.Replica.CatalogueAfter(after)
	if err != nil {
		return fsm.CopyCatalogue{}, fmt.Errorf("read catalogue: %w", err)
	}
	to := directory.Stamp{Origin: holding.Catalogue.Origin, Number: page.Last}
	return fsm.CopyCatalogue{From: from, To: to, Changes: page.Changes, IsLast: page.IsLast}, nil
}

// copyCatalogue returns nil once this node's replica has every change that main had acknowledged before the call.
func (r *Router) copyCatalogue(ctx context.Context) error {
	node := r.config.Node
	for {
		if err := node.CatchUp(ctx); err != nil {
			return err
		}
		if r.own == directory.Main {
			return nil
		}
		changes, err := r.catalogue.changesCall.Do(ctx, directory.Main, r.catalogueStamp())
		if err != nil {
			return err
		}
		if changes.To == changes.From {
			return nil
		}
		if changes.From.IsAfter(changes.To) {
			return fmt.Errorf("%w: the nodes of main that answer have been replaced by a recovery", cluster.ErrNoQuorum)
		}

		reached, err := r.proposeHere(ctx, changes)
		if err != nil {
			return err
		}
		// Another node may have sent other changes first, and then these were not taken.
		isStillBehind := changes.To.IsAfter(reached)
		if changes.IsLast && !isStillBehind {
			return node.CatchUp(ctx)
		}
	}
}

// proposeHere goes to this node's own Raft group, even if that has been retired.
func (r *Router) proposeHere(ctx context.Context, changes fsm.CopyCatalogue) (directory.Stamp, error) {
	node := r.config.Node
	entry, err := fsm.Encode(fsm.Request{}, link.At(node.Now()), changes)
	if err != nil {
		return directory.Stamp{}, err
	}
	result, err := node.Propose(ctx, cluster.Upkeep, entry)
	if err != nil {
		return directory.Stamp{}, err
	}
	return fsm.DecodeResult[directory.Stamp](result)
}

// CatchUpWithCatalogue returns nil once this node's replica has every change to the catalogue that was acknowledged before
// the call. That takes a quorum of the node's own shard, and one of main.
func (r *Router) CatchUpWithCatalogue() error {
	_, err := r.catalogue.copies.Do(struct{}{}, 0)
	return err
}

// catchUpWithAsker lets a request wait for a catalogue as new as its sender's, unless main can't give that. The shard then
// goes by what it has, so that it stays in service.
func (r *Router) catchUpWithAsker(asker directory.Stamp) {
	isBehind := r.own != directory.Main && asker.IsAfter(r.catalogueStamp())
	if isBehind && r.config.Node.HasLeader() && r.HealthOf(directory.Main).HasLeader {
		_ = r.CatchUpWithCatalogue()
	}
}

type syncRequest struct {
	// OnEveryNode also waits for the shard's followers.
	OnEveryNode bool `cbor:"1,keyasint,omitempty"`
}

func (r *Router) serveSync(ctx context.Context, request syncRequest) (struct{}, error) {
	if err := r.CatchUpWithCatalogue(); err != nil {
		return struct{}{}, err
	}
	if !request.OnEveryNode {
		return struct{}{}, nil
	}
	// An empty entry changes nothing. As an edit, it waits until the followers have applied all before it.
	_, err := r.config.Node.Propose(ctx, cluster.Edit, nil)
	return struct{}{}, err
}

// SyncCatalogue returns nil once a shard has committed all that main had acknowledged before the call.
func (r *Router) SyncCatalogue(ctx context.Context, shard string) error {
	return r.sync(ctx, shard, syncRequest{})
}

func (r *Router) sync(ctx context.Context, shard string, request syncRequest) error {
	if shard == directory.Main {
		return nil
	}
	_, err := r.catalogue.syncCall.Do(ctx, shard, request)
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// SpreadCatalogue returns nil once every ready node of every shard has the catalogue as it is now. A change that takes
// something away must not be acknowledged before that. If it fails, the change still reaches each shard as soon as that
// has a quorum.
func (r *Router) SpreadCatalogue(ctx context.Context) error {
	// A ready node has heard of every shard, because founding one is an edit.
	if !r.IsSharded() && r.config.Node.Ready() == nil {
		return nil
	}
	names, err := r.ConfirmedNames(ctx)
	if err != nil {
		return err
	}
	answers := AskEach(names, func(shard string) (struct{}, error) {
		return struct{}{}, r.sync(ctx, shard, syncRequest{OnEveryNode: true})
	})
	for _, answer := range answers {
		if answer.Err != nil {
			return fmt.Errorf("the change is made, but has not reached the shard %s, which gets it as soon as it can: %w",
				answer.Shard, answer.Err)
		}
	}
	return nil
}

// OfferCatalogue is SpreadCatalogue for a change that only adds. It does not wait long, and never fails, because a shard
// that lacks a user or a domain asks main before it denies them.
func (r *Router) OfferCatalogue(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()

	isLeaderless := func(shard string) bool { return !r.HealthOf(shard).HasLeader }
	AskEach(slices.DeleteFunc(r.Names(), isLeaderless), func(shard string) (struct{}, error) {
		return struct{}{}, r.sync(ctx, shard, syncRequest{OnEveryNode: true})
	})
}

// keepCatalogueFresh has the leader of a shard copy each change that the polls of main show.
func (r *Router) keepCatalogueFresh(ctx context.Context) {
	if r.own == directory.Main {
		return
	}
	for notify.Pause(ctx, catalogueInterval) {
		main, found := r.remote(directory.Main)
		if !found || !r.config.Node.Leading() {
			continue
		}
		leader := main.leader()
		if leader == nil || !leader.Catalogue.IsAfter(r.catalogueStamp()) {
			continue
		}
		if err := r.CatchUpWithCatalogue(); err != nil {
			r.config.Logger.Debug("the catalogue waits to be copied", "error", err)
		}
	}
}
