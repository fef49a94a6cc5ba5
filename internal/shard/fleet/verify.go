package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/notify"
)

// settlingTime outlasts the moment of a move in which some slots have no owner.
const settlingTime = 5 * time.Second

// Verify compares the replicas of each shard, and checks that each slot has exactly one owner.
func (f *Fleet) Verify(ctx context.Context) (status.Verification, error) {
	if !f.router.IsSharded() {
		return f.Node.Verify(ctx)
	}

	answers := shard.AskEach(f.router.Names(), func(name string) (status.Verification, error) {
		return f.verifyCall.Do(ctx, name, struct{}{})
	})
	whole := status.Verification{Index: answers[0].Value.Index, Identical: true}
	for _, answer := range answers {
		whole.Identical = whole.Identical && answer.Value.Identical
		for _, replica := range answer.Value.Nodes {
			replica.Shard = answer.Shard
			whole.Nodes = append(whole.Nodes, replica)
		}
	}

	if err := shard.FirstError(answers); err != nil {
		whole.Problem = fmt.Sprintf("not every shard could be checked: %v", err)
		return whole, nil
	}
	if err := f.awaitSoundOwners(ctx); err != nil {
		whole.Identical = false
		whole.Problem = err.Error()
	}
	return whole, nil
}

func (f *Fleet) awaitSoundOwners(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*settlingTime)
	defer cancel()

	started := time.Now()
	for {
		err := f.checkOwners(ctx)
		if err == nil || time.Since(started) > settlingTime || !notify.Pause(ctx, settlingTime/50) {
			return err
		}
	}
}

func (f *Fleet) checkOwners(ctx context.Context) error {
	shards, err := f.router.ConfirmedDirectory(ctx)
	if err != nil {
		return err
	}

	var owned []slot.Set
	for _, listed := range shards.Shards {
		holding, err := f.holdingCall.Do(ctx, listed.Name, struct{}{})
		if err != nil {
			return err
		}
		if holding.OwnedSlots() != listed.Slots {
			return errOtherSlots(listed, holding)
		}
		owned = append(owned, holding.OwnedSlots())
	}
	if !slot.CoverAllOnce(owned) {
		return errors.New("not every slot has exactly one owner")
	}
	return nil
}

func errOtherSlots(listed directory.Shard, holding *directory.Holding) error {
	return fmt.Errorf("the shard %s owns %d slots, which are not the %d that main lists for it, as main was put back to "+
		"before a move; bring main back from a later state, or restore the whole cluster",
		listed.Name, holding.OwnedSlots().Size(), listed.Slots.Size())
}

func (f *Fleet) serveHolding(ctx context.Context, _ struct{}) (*directory.Holding, error) {
	if err := f.CatchUp(ctx); err != nil {
		return nil, err
	}
	return f.router.Machine().Holding(), nil
}
