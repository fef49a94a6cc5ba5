package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/notify"
)

// joiningTime is how long a rebalance waits for a problem to pass, as while the nodes of a new shard get their votes.
const joiningTime = 3 * time.Second

// Rebalance has the links spread evenly over the shards, and gives the moves that this takes. It does not wait for them.
func (f *Fleet) Rebalance(ctx context.Context, request client.RebalanceRequest) (status.Rebalance, error) {
	started := time.Now()
	for {
		shards, err := f.router.ConfirmedDirectory(ctx)
		if err != nil {
			return status.Rebalance{}, err
		}
		if err := f.checkDrain(request.Drain); err != nil {
			return status.Rebalance{}, err
		}
		if shards == nil {
			return status.Rebalance{Moves: []status.Move{}}, nil
		}

		command := fsm.Rebalance{Drain: request.Drain}
		planned, err := command.Onto(shards)
		if err != nil {
			return status.Rebalance{}, fmt.Errorf("%w: %w", cluster.ErrRefused, err)
		}
		found := f.survey(ctx, shards)
		plan := status.Rebalance{Moves: found.movesLeft(planned)}

		contradiction := found.checkSlots()
		risk := found.checkRisks(plan)
		if request.Force {
			risk = nil
		}
		if problem := cmp.Or(contradiction, risk); problem != nil {
			if time.Since(started) < joiningTime && notify.Pause(ctx, joiningTime/20) {
				continue
			}
			if !request.DryRun {
				return status.Rebalance{}, fmt.Errorf("%w: %w", cluster.ErrRefused, problem)
			}
			plan.Problem = problem.Error()
		}
		if request.DryRun {
			return plan, nil
		}

		_, err = f.router.ChangeDirectory(ctx, command)
		if errors.Is(err, fsm.ErrNoShard) {
			return plan, nil // The shard was being drained already, and has just been retired.
		}
		return plan, err
	}
}

func (f *Fleet) checkDrain(name string) error {
	if name == directory.Main {
		return fmt.Errorf("%w: the shard main can't be drained, because it keeps the users, keys and domains", cluster.ErrRefused)
	}
	if names := f.router.Names(); name != "" && !slices.Contains(names, name) {
		return fmt.Errorf("%w: no shard is named %.80q; the shards are: %s", cluster.ErrRefused, name, strings.Join(names, ", "))
	}
	return nil
}

// checkSlots refuses a directory that the shards contradict. By it, a shard that has links could be retired as empty.
func (s survey) checkSlots() error {
	for _, listed := range s.shards.Shards {
		holding := s.reports[listed.Name].Holding
		if holding != nil && holding.Slots != listed.Slots && !s.shards.Move.Involves(listed.Name) {
			return errOtherSlots(listed, holding)
		}
	}
	return nil
}

// checkRisks refuses a plan that would wait for a shard which is down, or would put links where they survive fewer
// failures than in main.
func (s survey) checkRisks(plan status.Rebalance) error {
	wanted := s.voters(directory.Main)
	for _, next := range plan.Moves {
		if next.Stage != status.Waiting {
			continue // It was allowed when it was asked for.
		}
		for _, name := range []string{next.From, next.To} {
			if s.reports[name].Status.Leader == "" {
				return fmt.Errorf("the shard %s has no leader, so the rebalance would wait for it; "+
					"start its nodes, --drain it if it is empty and gone for good, or go ahead with --force", name)
			}
		}
		if voters := s.voters(next.To); voters < wanted {
			return fmt.Errorf("the shard %s has fewer voters than main (%d against %d), so its links would be less safe; "+
				"add nodes to it, or force the rebalance with --force", next.To, voters, wanted)
		}
	}
	return nil
}

func (s survey) voters(name string) int {
	voters := 0
	if listed := s.shards.Named(name); listed != nil {
		for _, member := range listed.Members {
			if member.Voter {
				voters++
			}
		}
	}
	return voters
}
