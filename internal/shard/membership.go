package shard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/notify"
)

// Each shard's Raft group decides who its members are. Its leader tells main, so that the other shards can find them.

const (
	membershipInterval = 100 * time.Millisecond
	announceTimeout    = 3 * time.Second
)

type membership struct {
	// locateCall is answered by any node, and placeCall by one of main.
	locateCall    *Call[newcomer, *directory.Directory]
	placeCall     *Call[newcomer, *directory.Directory]
	directoryCall *Call[struct{}, *directory.Directory]
}

// newcomer is a node that has no cluster yet, and looks for its shard.
type newcomer struct {
	Shard string           `cbor:"1,keyasint"`
	Node  directory.Member `cbor:"2,keyasint"`
}

func (r *Router) registerMembershipCalls() {
	r.membership.placeCall = NewCall(r, "place", r.servePlace)
	r.membership.locateCall = NewCall(r, "locate", func(ctx context.Context, n newcomer) (*directory.Directory, error) {
		// A node can join a shard that is there while main is down.
		known := r.Directory()
		if known != nil && known.Named(n.Shard) != nil && !r.HealthOf(directory.Main).HasLeader {
			return known, nil
		}
		return r.membership.placeCall.Do(ctx, directory.Main, n)
	})
	r.membership.directoryCall = NewCall(r, "directory", func(ctx context.Context, _ struct{}) (*directory.Directory, error) {
		if err := r.config.Node.CatchUp(ctx); err != nil {
			return nil, err
		}
		return r.config.Machine.Directory(), nil
	})
}

// ConfirmedDirectory gives the directory with every change that was acknowledged before the call, or nil if there is none.
func (r *Router) ConfirmedDirectory(ctx context.Context) (*directory.Directory, error) {
	shards, err := r.membership.directoryCall.Do(ctx, directory.Main, struct{}{})
	if err != nil {
		return nil, err
	}
	r.learn(shards, 0)
	return shards, nil
}

// ConfirmedNames is Names, with every shard that was founded before the call.
func (r *Router) ConfirmedNames(ctx context.Context) ([]string, error) {
	if _, err := r.ConfirmedDirectory(ctx); err != nil {
		return nil, err
	}
	return r.Names(), nil
}

func memberOf(node cluster.Member) directory.Member {
	return directory.Member{ID: string(node.ID), Address: node.Address, Voter: node.Voter}
}

// Locate is cluster.Config.Locate.
func (r *Router) Locate(ctx context.Context, address string) (cluster.Location, error) {
	self := memberOf(r.config.Node.Self())
	shards, err := r.membership.locateCall.At(ctx, peer.Target{Address: address}, newcomer{Shard: r.own, Node: self})
	if err != nil {
		return cluster.Location{}, fmt.Errorf("ask peer %s for the shard %s: %w", address, r.own, err)
	}
	if shards == nil || shards.Named(r.own) == nil {
		return cluster.Location{}, fmt.Errorf("there is no shard %s yet, and a node with --non-voter can't found it", r.own)
	}

	members := shards.Named(r.own).Members
	isFounder := r.own != directory.Main && len(members) == 1 && members[0].ID == self.ID
	if !isFounder {
		addresses := lists.Convert(members, func(member directory.Member) string { return member.Address })
		return cluster.Location{Members: addresses}, nil
	}

	entry, err := fsm.Encode(fsm.Request{}, link.At(time.Now()), fsm.BecomeShard{Name: r.own, Directory: *shards})
	return cluster.Location{FirstEntry: entry, Version: fsm.ShardsVersion}, err
}

// servePlace runs in main. It gives the directory, in which it first lists the newcomer's shard if that is new.
func (r *Router) servePlace(ctx context.Context, n newcomer) (*directory.Directory, error) {
	node := r.config.Node
	if err := node.CatchUp(ctx); err != nil {
		return nil, err
	}
	shards := r.config.Machine.Directory()
	mainMembers := lists.Convert(node.Members(), memberOf)
	listed := cmp.Or(shards, directory.New("", 0, mainMembers))
	if err := checkNameIsFree(peer.ID(n.Node.ID).Name(), n.Shard, listed); err != nil {
		return nil, err
	}
	if !n.Node.Voter || (shards != nil && shards.Named(n.Shard) != nil) {
		return shards, nil
	}

	if err := node.RequireVersion(fsm.ShardsVersion); err != nil {
		// Only the text is passed on. As a refusal it would stop the newcomer, though the version may be about to rise.
		return nil, errors.New(err.Error())
	}
	found := fsm.FoundShard{Name: n.Shard, Founder: n.Node, Family: rand.Text(), MainMembers: mainMembers}
	// As an edit, it lets every ready node of main know the family before the founder calls it.
	shards, err := Run(ctx, r, directory.Main, cluster.Edit, found)
	if errors.Is(err, fsm.ErrShardExists) {
		return r.ConfirmedDirectory(ctx) // Another newcomer was quicker.
	}
	if errors.Is(err, fsm.ErrTooManyShards) {
		return nil, fmt.Errorf("%w: %w", cluster.ErrRefused, err)
	}
	return shards, err
}

// CheckNewcomer is cluster.Config.CheckNewcomer.
func (r *Router) CheckNewcomer(name string) error {
	shards := r.Directory()
	if shards == nil {
		return nil
	}
	return checkNameIsFree(name, r.own, shards)
}

// checkNameIsFree keeps the ids of nodes unique over all shards, because operators name a node by its id alone.
func checkNameIsFree(name, wantedShard string, shards *directory.Directory) error {
	for _, shard := range shards.Shards {
		if _, isTaken := MemberNamed(shard, name); isTaken && shard.Name != wantedShard {
			return fmt.Errorf("%w: %s is a node of the shard %s; start it with --shard %s, or give this node its own --id",
				cluster.ErrRefused, name, shard.Name, shard.Name)
		}
	}
	return nil
}

// MemberNamed finds a node of a shard by the id that operators know it by.
func MemberNamed(shard directory.Shard, name string) (directory.Member, bool) {
	for _, member := range shard.Members {
		if peer.ID(member.ID).Name() == name {
			return member, true
		}
	}
	return directory.Member{}, false
}

// keepMembershipKnown keeps the directory's record of this shard true, and stops a node whose shard has been replaced.
func (r *Router) keepMembershipKnown(ctx context.Context) {
	var retirement sync.Once
	complaints := rate.Sometimes{Interval: 30 * time.Second}
	for notify.Pause(ctx, membershipInterval) {
		v := r.current()
		if v.shards == nil || v.holding == nil {
			continue
		}
		if v.isOutcast && r.isReplaced(v) {
			r.config.Node.Fail(fmt.Errorf("the shard %s has been recovered from another node: "+
				"empty this node's data folder, and start it with --join", r.own))
			return
		}

		if v.isOutcast {
			retirement.Do(func() { r.config.Logger.Warn("this node's shard has been retired, so the node can be stopped") })
		}

		r.lookForMain(ctx)
		err := r.announce(ctx, v)
		if errors.Is(err, fsm.ErrStaleSurvivor) {
			r.config.Node.Fail(fmt.Errorf("this node can't stand in for the shard %s, as %w: "+
				"recover from another survivor, or restore a backup", r.own, err))
			return
		}
		if err != nil && ctx.Err() == nil {
			complaints.Do(func() { r.config.Logger.Warn("could not tell main who this shard's nodes are", "error", err) })
		}
	}
}

// isReplaced tells a group that a recovery has replaced from one that was retired, and so owns nothing.
func (r *Router) isReplaced(v *view) bool {
	if r.own == directory.Main {
		return true
	}
	// A node that was away while its shard was drained still takes the slots for its own, until it has caught up.
	return v.shards.Named(r.own) != nil && v.holding.Slots.Size() > 0
}

// lookForMain asks the addresses of --join for the directory, if no node of main is where this node expects it.
func (r *Router) lookForMain(ctx context.Context) {
	main, found := r.remote(directory.Main)
	if !found || r.HealthOf(directory.Main).IsReachable {
		return
	}
	if hasAddresses := len(*main.contacts.Load()) > 0; hasAddresses && !main.isDown() {
		return
	}
	for _, address := range r.config.Seeds {
		_, _ = r.poll(ctx, peer.Target{Address: address}, nil) // The polls of main's nodes show whether this has helped.
	}
}

// announce does nothing unless this node leads, and the directory has its shard wrong.
func (r *Router) announce(ctx context.Context, v *view) error {
	node := r.config.Node
	if v.isOutcast || !node.Leading() {
		return nil
	}
	members := lists.Convert(node.Members(), memberOf)
	listed := v.shards.Named(r.own)
	if listed.Founded == v.holding.Founded && slices.Equal(listed.Members, members) {
		return nil
	}

	command := fsm.AnnounceShard{Holding: *v.holding, Members: members}
	if r.own == directory.Main && v.awaitsAcceptance() {
		// Only the other shards can tell a recovered main what it has missed.
		if slices.ContainsFunc(v.remotes, (*remote).isUnheard) {
			return nil
		}
		command.Heard = r.Directory()
	}

	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	_, err := r.ChangeDirectory(ctx, command)
	return err
}
