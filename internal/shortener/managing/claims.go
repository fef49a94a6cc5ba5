package managing

import (
	"context"
	"slices"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/lists"
)

// The weights of a claim besides its record.
const (
	plainClaimWeight = 4
	// userClaimWeight includes a credential, and the id and digest of an idempotency record.
	userClaimWeight = 128
)

const (
	// A burst is when the claims of minBurstClaims requests share an entry.
	minBurstClaims = 8
	// maxPendingLinks bounds the memory of their index, and the time that a start takes to build it.
	maxPendingLinks = 250_000
	// No link stays pending for longestPending, even while merging is at its slowest. The sweep does not see pending links, so
	// one that expires sooner must not become one.
	longestPending = link.Lifetime(time.Hour)
)

// claimSender sends claims to the shards of their aliases. An entry costs a shard as much as some twenty links do, so it
// gathers the single claims of different requests into one entry.
type claimSender struct {
	state   *usecase.State
	keep    link.Lifetime
	singles shard.Each[batch.Batcher[fsm.Claim, fsm.Claimed]]
}

func newClaimSender(state *usecase.State, keep link.Lifetime) *claimSender {
	limits := batch.Limits{
		Items:   512,
		Weight:  usecase.EntryBudget,
		Running: 1,
		Waiting: 16,
		Timeout: usecase.WriteTimeout,
		Linger:  5 * time.Millisecond,
	}
	sender := &claimSender{state: state, keep: keep}
	sender.singles.Make = func(name string) *batch.Batcher[fsm.Claim, fsm.Claimed] {
		return batch.New(limits, func(ctx context.Context, claims []fsm.Claim) ([]fsm.Claimed, error) {
			return sender.submitGathered(ctx, name, claims)
		})
	}
	return sender
}

// sendOne sends a claim, in an entry that it may share with those of other requests.
func (s *claimSender) sendOne(claim fsm.Claim) (fsm.Claimed, error) {
	owner := func() string { return s.state.Shards.ShardOf(link.Key(claim.Alias)) }
	return usecase.AtOwner(s.state, owner, usecase.WriteTimeout, func(name string) (fsm.Claimed, error) {
		result, err := s.singles.Of(name).Do(claim, weighClaim(claim))
		if result.Refusal == fsm.ErrNotMine {
			return fsm.Claimed{}, fsm.ErrNotMine
		}
		return result, err
	})
}

// sendAll sends claims that fit into one entry, and gives the result of each.
func (s *claimSender) sendAll(ctx context.Context, claims []fsm.Claim) ([]fsm.Claimed, error) {
	if len(claims) == 1 {
		result, err := s.sendOne(claims[0])
		return []fsm.Claimed{result}, err
	}

	results := make([]fsm.Claimed, len(claims))
	keyAt := func(position int) link.Key { return link.Key(claims[position].Alias) }
	sendTo := func(name string, positions []int) (elsewhere []int, err error) {
		ofShard, err := s.submit(ctx, name, lists.Convert(positions, func(position int) fsm.Claim { return claims[position] }))
		if err != nil {
			return nil, err
		}
		for i, result := range ofShard {
			results[positions[i]] = result
			if result.Refusal == fsm.ErrNotMine {
				elsewhere = append(elsewhere, positions[i])
			}
		}
		return elsewhere, nil
	}
	return results, usecase.Scatter(ctx, s.state, usecase.Positions(len(claims)), keyAt, sendTo)
}

// sendPaying is sendAll for the claims of one user. It pays for those that a shard wants counted against the quota.
func (s *claimSender) sendPaying(ctx context.Context, user link.UserID, claims []fsm.Claim) ([]fsm.Claimed, error) {
	results, err := s.sendAll(ctx, claims)
	if err != nil {
		return nil, err
	}
	isSettled := func(position int) bool { return results[position].Refusal != fsm.ErrQuotaUnpaid }
	unpaid := slices.DeleteFunc(usecase.Positions(len(claims)), isSettled)

	// A payment may come back, as when two claims turn out to share a link. It then goes to those that are still unpaid.
	for len(unpaid) > 0 {
		paid, err := usecase.Prepay(ctx, s.state, user, len(unpaid))
		if err != nil {
			return nil, err
		}
		if paid.Links == 0 {
			break
		}

		again := lists.Convert(unpaid, func(position int) fsm.Claim { return claims[position] })
		for i := range again[:paid.Links] {
			again[i].Prepaid = true
		}
		answers, err := s.sendAll(ctx, again)
		if err != nil {
			return nil, err
		}

		var made int64
		for i, answer := range answers {
			results[unpaid[i]] = answer
			if answer.PaymentUsed {
				made++
			}
		}
		usecase.Refund(ctx, s.state, paid, made)
		unpaid = slices.DeleteFunc(unpaid, isSettled)
	}

	for _, position := range unpaid {
		results[position].Refusal = fsm.ErrOverQuota
	}
	return results, nil
}

// submitGathered sends the claims of different requests.
func (s *claimSender) submitGathered(ctx context.Context, name string, claims []fsm.Claim) ([]fsm.Claimed, error) {
	if len(claims) < minBurstClaims || !s.state.HasVersion(fsm.PendingLinksVersion) {
		return s.submit(ctx, name, claims)
	}
	command := fsm.Create{Claims: claims, Keep: s.keep}
	mergedBy := longestPending.From(s.state.Now())
	expiresSoon := func(claim fsm.Claim) bool { return claim.ExpiresAt < mergedBy }
	if !slices.ContainsFunc(claims, expiresSoon) {
		command.MaxPending = maxPendingLinks
	}
	return usecase.Submit(ctx, s.state, name, cluster.Burst, command)
}

func (s *claimSender) submit(ctx context.Context, name string, claims []fsm.Claim) ([]fsm.Claimed, error) {
	return usecase.Submit(ctx, s.state, name, cluster.Growth, fsm.Create{Claims: claims, Keep: s.keep})
}

func weighClaim(claim fsm.Claim) int {
	weight := usecase.WeighRecord(claim.ToRecord()) + len(claim.FirstAlias)
	if claim.By == nil {
		return weight + plainClaimWeight
	}
	return weight + userClaimWeight
}
