package managing

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// maxBatchPasswords keeps one batch from holding up all other passwords for a minute.
const maxBatchPasswords = 50

var errTakenLoosely = usecase.FieldError{
	Field: "custom_alias",
	Err:   fmt.Errorf("%w; on this domain, letter case and hyphens don't count", fsm.ErrAliasTaken),
}

// Creator makes links.
//
// It picks an alias and claims it through the log. Only the state machine knows for sure whether an alias is free, so
// a claim may be refused, and is then made again under another alias.
type Creator struct {
	state           *usecase.State
	fields          fieldChecker
	aliases         aliasPicker
	claims          *claimSender
	defaultLifetime link.Lifetime
}

// NewCreator returns a Creator.
func NewCreator(config Config) *Creator {
	return &Creator{
		state:           config.State,
		fields:          newFieldChecker(config),
		aliases:         aliasPicker{state: config.State, keep: config.Keep, events: config.Events},
		claims:          newClaimSender(config.State, config.Keep),
		defaultLifetime: config.DefaultLifetime,
	}
}

// Outcome is what became of one draft: a link, or the reason why it was refused.
type Outcome struct {
	Link usecase.Detail
	Err  error
}

// DefaultExpiry is when a link that is made now would expire, unless its maker says otherwise.
func (c *Creator) DefaultExpiry() link.Time {
	return c.defaultLifetime.From(c.state.Now())
}

// Create makes a link. If there is an idempotency key, a repeat of the request gets the same link, on any node.
func (c *Creator) Create(
	ctx context.Context, by usecase.Caller, idempotencyKey string, draft Draft,
) (usecase.Detail, error) {
	outcomes, err := c.CreateAll(ctx, by, idempotencyKey, []Draft{draft})
	if err != nil {
		return usecase.Detail{}, err
	}
	return outcomes[0].Link, outcomes[0].Err
}

// CreateAll is Create for a batch, in which each draft has an outcome of its own. If the batch fails as a whole, some
// of its links may have been made.
func (c *Creator) CreateAll(
	ctx context.Context, by usecase.Caller, idempotencyKey string, drafts []Draft,
) ([]Outcome, error) {
	if err := checkPasswordCount(drafts); err != nil {
		return nil, err
	}

	outcomes := make([]Outcome, len(drafts))
	var attempts []*attempt
	for position, draft := range drafts {
		first, err := c.firstAttempt(ctx, by, draft)
		if err != nil {
			outcomes[position].Err = err
			continue
		}
		first.position = position
		attempts = append(attempts, first)
	}
	if len(attempts) > 1 && c.state.Shards.IsSharded() {
		keepOrder(attempts, c.state.Now())
	}

	var err error
	if idempotencyKey == "" {
		err = c.claimAll(ctx, by, attempts, outcomes)
	} else {
		err = c.claimOnce(ctx, by, newRequestID(by.ID, idempotencyKey, drafts), attempts, outcomes)
	}
	if err != nil {
		return nil, err
	}
	return outcomes, nil
}

// keepOrder dates the links of a batch a microsecond apart, as the state machine does for those of one entry.
func keepOrder(attempts []*attempt, now link.Time) {
	for i, a := range attempts {
		a.claim.CreatedAt = now + link.Time(i)
		a.claim.HasTime = true
	}
}

// firstAttempt checks a draft, and makes its claim. An alias that has to be derived is left out.
func (c *Creator) firstAttempt(ctx context.Context, by usecase.Caller, draft Draft) (*attempt, error) {
	if err := draft.check(); err != nil {
		return nil, err
	}
	onDomain, err := usecase.DomainNamed(c.state, draft.Domain)
	if err != nil {
		return nil, usecase.BlameIf("domain", err, fsm.ErrNoDomain)
	}
	change, err := c.fields.changeFor(ctx, by, draft.Fields)
	if err != nil {
		return nil, err
	}

	defaults := link.Record{
		Link: link.Link{
			Domain:    onDomain.ID,
			Alias:     link.StoredAlias(draft.Alias),
			Owner:     by.ID,
			ExpiresAt: c.DefaultExpiry(),
		},
		Strategy: draft.chosenStrategy(),
		Salt:     draft.Salt,
	}
	record := defaults.With(change)
	if change.UTM != nil && !record.TargetsFit() {
		return nil, usecase.InvalidField("utm", "values: they make a target too long")
	}
	if record.ExpiresAt <= c.state.Now() {
		return nil, errExpiryPassed
	}
	if err := routing.CheckStart(record.Routing().StartsAt, record.ExpiresAt); err != nil {
		return nil, err
	}

	if err := usecase.ReviewPointersAbove(ctx, c.state, by, onDomain, record.Alias); err != nil {
		return nil, err
	}

	return &attempt{domain: onDomain, drawnKey: draft.drawnKey(onDomain), claim: fsm.Claim{
		Record: frozen.FromRecord(record),
		Shared: record.Strategy == link.Hash && record.IsOrdinary(),
		By:     new(by.Credential),
	}}, nil
}

// claimAll sends the attempts, in as many entries as they need, and fills in the outcome of each. An attempt whose
// derived alias is taken goes to the end of the queue with another one.
func (c *Creator) claimAll(ctx context.Context, by usecase.Caller, queue []*attempt, outcomes []Outcome) error {
	for _, first := range queue {
		if !first.hasCustomAlias() {
			c.aliases.pickNext(first)
		}
	}

	describer := usecase.NewDescriber(c.state, by)
	for len(queue) > 0 {
		count := usecase.CountForEntry(queue, weighAttempt)
		sent := queue[:count]
		queue = queue[count:]

		results, err := c.claims.sendPaying(ctx, by.ID, claimsOf(sent))
		if err != nil {
			return err
		}
		for i, result := range results {
			tried := sent[i]
			if result.Refusal == 0 {
				outcomes[tried.position] = tried.outcomeWith(*result.Link, describer)
				continue
			}
			goesOn, err := c.prepareRetry(ctx, by, tried, result)
			if err != nil {
				return err
			}
			if goesOn {
				queue = append(queue, tried)
			} else {
				outcomes[tried.position].Err = tried.blameFor(result.Refusal)
			}
		}
	}
	return nil
}

// prepareRetry reports whether an attempt that was refused is worth making again. An error fails the whole request.
func (c *Creator) prepareRetry(ctx context.Context, by usecase.Caller, tried *attempt, refused fsm.Claimed) (bool, error) {
	switch {
	case refused.Refusal == fsm.ErrIdempotencyKeyReused:
		return false, errKeyReused
	case refused.Refusal == fsm.ErrKeyNotBound:
		return false, refused.Refusal
	case refused.Refusal != fsm.ErrAliasTaken || tried.hasFreedAlias:
		return false, nil
	case !tried.hasCustomAlias():
		return true, c.aliases.pickAfter(ctx, tried, refused)
	}

	var err error
	tried.hasFreedAlias, err = usecase.FreeIfUnused(ctx, c.state, by, tried.domain, tried.claim.ToLink().Alias)
	return tried.hasFreedAlias, err
}

// outcomeWith takes the link that the attempt has got. That lacks the URL, which may be long and is the attempt's own.
func (a *attempt) outcomeWith(made frozen.Record, describer usecase.Describer) Outcome {
	record := made.ToRecord()
	record.URL = a.claim.URL
	detail, err := describer.Describe(record)
	return Outcome{Link: detail, Err: err}
}

func checkPasswordCount(drafts []Draft) error {
	count := 0
	for _, draft := range drafts {
		if draft.Password != nil {
			count++
		}
	}
	if count > maxBatchPasswords {
		return usecase.InvalidField("links",
			"batch: more than the limit of %d of its links have a password", maxBatchPasswords)
	}
	return nil
}

// blameFor names the field that made the state machine refuse the attempt, if one did.
func (a *attempt) blameFor(refusal fsm.Refusal) error {
	if refusal == fsm.ErrAliasTaken && a.domain.LooseAliases {
		return errTakenLoosely
	}
	switch refusal {
	case fsm.ErrAliasTaken, fsm.ErrAliasHeld, fsm.ErrPathTaken:
		return usecase.FieldError{Field: "custom_alias", Err: refusal}
	case fsm.ErrNoDomain, fsm.ErrDomainClosed, fsm.ErrDomainKept:
		return usecase.FieldError{Field: "domain", Err: refusal}
	case fsm.ErrForbidden, fsm.ErrNoUser:
		return usecase.FieldError{Field: "owner", Err: refusal}
	case fsm.ErrNoTeam, fsm.ErrNotInTeam:
		return usecase.FieldError{Field: "team", Err: refusal}
	default:
		return refusal
	}
}
