package membership

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/leader"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
)

// memberRetryPause keeps a member that has no leader from calling the others at every tick.
const memberRetryPause = 4 * limits.Tick

// Joiner keeps the cluster's record of this node in line with its settings. That covers joining, getting a vote once it
// has caught up, giving the vote up, and moving to another address.
type Joiner struct {
	leader.Parts
	settings     Settings
	bootstrapper *Bootstrapper

	// seeds are the addresses that the operator has given.
	seeds       atomic.Pointer[[]string]
	lastFailure atomic.Pointer[error]

	// Only Step uses these.
	lastHadLeader time.Time
	complaints    rate.Sometimes

	// noted has the addresses of the other members as the data folder had them at the start. It is all that a node which has lost
	// its log knows of them.
	noted []string
}

// NewJoiner returns a Joiner that asks at the addresses of --join, and at those of the members that it knows.
func NewJoiner(parts leader.Parts, settings Settings, bootstrapper *Bootstrapper) *Joiner {
	j := &Joiner{
		Parts:        parts,
		settings:     settings,
		bootstrapper: bootstrapper,
		noted:        parts.Node.Store.MembersFile().Others,
		complaints:   rate.Sometimes{Interval: 5 * time.Second},
	}
	j.seeds.Store(&settings.Join)
	return j
}

// Step must be called at each tick, from one goroutine.
func (j *Joiner) Step() {
	if !j.Peers.Leaderless() {
		j.lastHadLeader = time.Now()
	}
	if !j.hasReasonToAsk() {
		return
	}
	err := j.joinOrBootstrap()
	j.lastFailure.Store(&err)
	if err != nil && !j.Node.Life.Ended() {
		j.handleFailure(err)
	}
}

func (j *Joiner) hasReasonToAsk() bool {
	if j.Node.HaltCause() != nil || len(j.contacts()) == 0 {
		return false
	}
	self, isMember := j.Node.Members().WithID(j.Node.Self.ID)
	if !isMember || self.Address != j.Node.Self.Address {
		return true
	}
	wantsVote := !j.settings.NonVoter
	if self.Voter != wantsVote && j.Self.CaughtUp() {
		return true
	}
	// Asking around teaches the others this node's address, and tells it if it was removed while it was away.
	return time.Since(j.lastHadLeader) > limits.Silence
}

func (j *Joiner) joinOrBootstrap() error {
	life := j.Node.Life.Context()
	joinErr := j.announce(life, j.contacts())
	mayBootstrap := !j.Node.InCluster() && j.settings.BootstrapExpect > 0 && !j.settings.NonVoter
	isOfMain := j.Node.Shard() == status.MainShard
	if !mayBootstrap || !isOfMain || isHopeless(joinErr) {
		return joinErr
	}

	ctx, cancel := context.WithTimeout(life, joinTimeout)
	defer cancel()
	err := j.bootstrapper.together(ctx)
	if errors.Is(err, errClusterExists) {
		return joinErr // There is a cluster to join, so what counts is how that went.
	}
	return err
}

func (j *Joiner) handleFailure(err error) {
	logger := j.Node.Logger
	switch {
	case errors.Is(err, fault.ErrRemoved) || errors.Is(err, fault.ErrCopiedFolder):
		j.Node.Life.Fail(err)
	case !j.Node.InCluster() && isHopeless(err):
		j.Node.Life.Fail(fmt.Errorf("join cluster: %w", err))
	case !j.Node.InCluster():
		j.complaints.Do(func() { logger.Warn("not in a cluster yet; still trying", "reason", err) })
	default:
		// If no leader has answered, the polls have already said all there is to say.
		_, leaderAnswered := errors.AsType[*fault.Remote](err)
		if leaderAnswered && !errors.Is(err, fault.ErrTryAgain) {
			j.complaints.Do(func() { logger.Error("the leader did not accept this node's settings", "reason", err) })
		}
		j.Node.Life.Pause(memberRetryPause)
	}
}

// LastFailure is that of the latest attempt, or nil.
func (j *Joiner) LastFailure() error {
	failure := j.lastFailure.Load()
	if failure == nil {
		return nil
	}
	return *failure
}

// contacts lists the addresses at which the cluster may be found, the likeliest first.
func (j *Joiner) contacts() []string {
	var addresses []string
	if known, _ := j.Node.Leader(); known.ID != "" {
		addresses = append(addresses, j.Node.Network.Address(known))
	}
	for _, member := range j.Node.Others() {
		addresses = append(addresses, j.Node.Network.Address(member.Target))
	}
	if len(j.Node.Members()) == 0 {
		addresses = append(addresses, j.noted...)
	}
	return append(addresses, *j.seeds.Load()...)
}

// Join asks the cluster of one peer to admit a node that has no cluster, and waits until it has.
func (j *Joiner) Join(ctx context.Context, address string) error {
	if j.Node.InCluster() {
		return fmt.Errorf("%w: node %s is in a cluster already; only a node with an empty data folder can join another",
			fault.ErrRefused, j.Node.Self.ID.Name())
	}
	addresses := []string{address}
	err := j.announce(ctx, addresses)
	for isPassing(err) && notify.Pause(ctx, limits.Tick) {
		err = j.announce(ctx, addresses)
	}
	if errors.Is(err, fault.ErrRefused) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", fault.ErrRefused, err)
	}
	j.seeds.Store(&addresses)
	return nil
}

// isPassing reports whether a join has only failed for want of a leader.
func isPassing(err error) bool {
	return errors.Is(err, fault.ErrTryAgain) || errors.Is(err, errShardSilent)
}

// WarnOfOtherClusters explains why a node that once ran alone does not turn up in the cluster that it is told to join.
func (j *Joiner) WarnOfOtherClusters() {
	for _, address := range j.settings.Join {
		_, err := j.Peers.Probe(j.Node.Life.Context(), peer.Target{Address: address})
		if errors.Is(err, peer.ErrOtherCluster) {
			j.Node.Logger.Error("--join names a node of another cluster, so this node stays in its own; "+
				"to move it, empty its data folder", "peer", address)
		}
	}
}
