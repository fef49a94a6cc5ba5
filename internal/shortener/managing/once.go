package managing

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

var errKeyReused = usecase.FieldError{Field: "Idempotency-Key", Err: fsm.ErrIdempotencyKeyReused}

// requestID identifies a request that has an idempotency key.
type requestID struct {
	id     []byte
	digest []byte
	drafts int
}

func newRequestID(user link.UserID, idempotencyKey string, drafts []Draft) requestID {
	return requestID{
		id:     usecase.IdempotencyID(user, idempotencyKey),
		digest: digestOf(idempotencyKey, drafts),
		drafts: len(drafts),
	}
}

// mark gives copies of the attempts, each as a part of the request.
func (r requestID) mark(attempts []*attempt) []*attempt {
	return lists.Convert(attempts, func(a *attempt) *attempt {
		marked := *a
		marked.claim.Receipt = new(fsm.IdempotencyOf(r.id, r.digest, a.position, r.drafts))
		return &marked
	})
}

// claimOnce is claimAll for a request that may be a repeat.
func (c *Creator) claimOnce(
	ctx context.Context, by usecase.Caller, request requestID, attempts []*attempt, outcomes []Outcome,
) error {
	if len(attempts) == 0 {
		return nil
	}
	if !c.state.Shards.IsSharded() {
		err := c.claimAll(ctx, by, request.mark(attempts), outcomes)
		if !errors.Is(err, fsm.ErrKeyNotBound) {
			return err
		}
		// The cluster has just added its first shard. The binding gives the links that were made before that.
		if err := c.state.CatchUp(); err != nil {
			return err
		}
	}
	return c.bindAndClaim(ctx, by, request, request.mark(attempts), outcomes)
}

// bindAndClaim is claimOnce in a cluster with shards. See fsm.Bind.
func (c *Creator) bindAndClaim(
	ctx context.Context, by usecase.Caller, request requestID, attempts []*attempt, outcomes []Outcome,
) error {
	aliasKey, err := c.state.AliasKey()
	if err != nil {
		return err
	}
	keySlot := store.SlotOfIdempotencyRecord(request.id)
	bind := fsm.Bind{ID: request.id, Digest: request.digest, FirstKeys: make([]link.Key, request.drafts)}
	for _, a := range attempts {
		if a.hasRandomAlias() {
			bind.FirstKeys[a.position] = c.aliases.drawInService(a)
		}
	}
	binding, err := usecase.SubmitInSlot(ctx, c.state, keySlot, cluster.Growth, bind)
	if errors.Is(err, fsm.ErrIdempotencyKeyReused) {
		return errKeyReused
	}
	if err != nil {
		return err
	}

	firstKeys := bind.FirstKeys
	if len(binding.FirstKeys) == request.drafts {
		firstKeys = binding.FirstKeys
	}

	describer := usecase.NewDescriber(c.state, by)
	var open []*attempt
	for _, a := range attempts {
		isOfAttempt := func(earlier fsm.EarlierLink) bool { return earlier.Position == a.position }
		if i := slices.IndexFunc(binding.Earlier, isOfAttempt); i >= 0 {
			outcomes[a.position] = a.outcomeWith(binding.Earlier[i].Link, describer)
			continue
		}
		a.claim.Receipt.Bound = true
		a.seed = request.seedAt(a.position, aliasKey)
		a.firstKey = firstKeys[a.position]
		open = append(open, a)
	}
	if err := c.claimAll(ctx, by, open, outcomes); err != nil {
		return err
	}

	if request.drafts == 1 && binding.IsNew && outcomes[0].Err != nil {
		// If this fails, the user needs another key for a mended request. The refusal is still the right answer.
		unbind := fsm.Unbind{ID: request.id, Digest: request.digest}
		_, _ = usecase.SubmitInSlot(ctx, c.state, keySlot, cluster.Upkeep, unbind)
	}
	return nil
}

// seedAt takes in a secret of the cluster, so that nobody who knows the request can work out its aliases.
func (r requestID) seedAt(position int, aliasKey string) []byte {
	hash := hmac.New(sha256.New, []byte(aliasKey))
	_, _ = fmt.Fprintf(hash, "request %x %x %d", r.id, r.digest, position) // A hash takes every write.
	return hash.Sum(nil)
}
