package fsm

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/statemachine"
)

// FirstAliasVersion is the cluster version that a Claim with FirstAlias needs.
const FirstAliasVersion = 2

// Create stores links. Its claims may come from different users, and each has an outcome of its own.
type Create struct {
	Claims []Claim `cbor:"1,keyasint"`
	// Keep is how long a link that has an owner is kept after it expires.
	Keep link.Lifetime `cbor:"2,keyasint,omitempty"`
	// MaxPending is set in a burst. New links are then stored as pending, until there are that many. See MergeLinks.
	MaxPending int `cbor:"3,keyasint,omitempty"`
}

// Claim is one attempt to store a link under an alias. The link is created when the claim is applied, unless it
// HasTime.
type Claim struct {
	frozen.Record
	// Shared is set for a hash alias. If the URL has a link already, that is renewed and returned.
	Shared bool `cbor:"20,keyasint,omitempty"`
	// Displaced is set after a collision, when a shared alias is not the URL's first.
	Displaced bool `cbor:"21,keyasint,omitempty"`
	// By is the maker's credential. It is nil on the plain port.
	By *account.KeyHash `cbor:"22,keyasint,omitempty"`
	// Receipt is set if the request had an idempotency key.
	Receipt *Idempotency `cbor:"23,keyasint,omitempty"`
	// FirstAlias is the alias that a displaced claim tried first. Its holder may have gone since, and another claim for
	// the same URL may have taken it.
	FirstAlias link.Key `cbor:"24,keyasint,omitempty"`
	// Prepaid means that the link has been counted against the maker's quota, with a Charge.
	Prepaid bool `cbor:"25,keyasint,omitempty"`
	// HasTime makes the link keep the claim's time of creation. So a batch is listed in its order, over all shards.
	HasTime bool `cbor:"26,keyasint,omitempty"`
}

// SharesWith reports whether the claim would get that link in place of a new one.
func (c Claim) SharesWith(l link.Link, now link.Time) bool {
	return c.Shared && l.HoldsAliasAt(now) && l.URL == c.URL && l.Owner == c.Owner && l.IsOrdinary()
}

// needsMark reports whether the claim's link has to be marked as displaced. With shards, its pointer serves for that.
func (c Claim) needsMark(a *application) bool {
	return c.Displaced && !a.isSharded()
}

// Claimed is the outcome of a claim.
type Claimed struct {
	Refusal Refusal `cbor:"1,keyasint,omitempty"`
	Alias   string  `cbor:"2,keyasint,omitempty"`
	// Link is only given to a user. It lacks the URL, which may be long and is the claim's.
	Link *frozen.Record `cbor:"3,keyasint,omitempty"`
	// DisplacedTo comes with ErrAliasTaken, and is the key that the claim's URL has in place of its first.
	DisplacedTo link.Key `cbor:"4,keyasint,omitempty"`
	// PaymentUsed means that a prepaid claim has made a new link.
	PaymentUsed bool `cbor:"5,keyasint,omitempty"`
}

func (Create) kind() kind { return kindCreate }

func (c Create) neededVersion() int {
	needed := statemachine.FirstVersion
	if c.MaxPending > 0 {
		needed = PendingLinksVersion
	}
	for _, claim := range c.Claims {
		needed = max(needed, versionForLink(claim.Link))
		if claim.FirstAlias != "" {
			needed = max(needed, FirstAliasVersion)
		}
		if claim.Prepaid || claim.HasTime || (claim.Receipt != nil && claim.Receipt.Bound) {
			needed = max(needed, ShardsVersion)
		}
	}
	return needed
}

func (c Create) apply(a *application) ([]Claimed, error) {
	outcomes := make([]Claimed, len(c.Claims))
	a.makers = newMakers()
	for i, claim := range c.Claims {
		// A microsecond each keeps the links of one entry in their order.
		if !claim.HasTime {
			claim.CreatedAt = a.now + link.Time(i)
		}

		paymentsBefore := a.paymentsUsed
		stored, err := c.applyClaim(a, claim)
		if displaced, isDisplaced := errors.AsType[displacedError](err); isDisplaced {
			outcomes[i].DisplacedTo = displaced.to
		}
		if refusal, refused := asRefusal(err); refused {
			outcomes[i].Refusal = refusal
			continue
		}
		if err != nil {
			return nil, err
		}

		outcomes[i].Alias = string(stored.Key())
		outcomes[i].PaymentUsed = a.paymentsUsed > paymentsBefore
		if claim.By != nil {
			outcomes[i].Link = withoutURL(stored)
		}
		a.written = append(a.written, stored.Key())
	}
	return outcomes, a.makers.storeCounts(a)
}

func withoutURL(record link.Record) *frozen.Record {
	short := frozen.FromRecord(record)
	short.URL = ""
	return &short
}

// applyClaim gives the link that the claim has got, or a Refusal.
func (c Create) applyClaim(a *application, claim Claim) (link.Record, error) {
	claimed := link.Key(claim.Alias)
	if err := a.checkWritable(claimed); err != nil {
		return link.Record{}, err
	}
	maker, err := makerOf(a, claim)
	if err != nil {
		return link.Record{}, err
	}
	if claim.Receipt == nil {
		return c.place(a, claim, maker)
	}

	if err := claim.Receipt.bind(a); err != nil {
		return link.Record{}, err
	}
	earlier, found, err := claim.Receipt.recall(a, claimed)
	if err != nil {
		return link.Record{}, err
	}
	if found {
		return earlier, nil
	}
	stored, err := c.place(a, claim, maker)
	// A shared claim has its pointer to lead a repeat on, and a custom alias has nowhere to go on to.
	goesOn := errors.Is(err, ErrAliasTaken) && claim.Strategy != "" && !claim.Shared
	if goesOn && claim.Receipt.Bound {
		if err := claim.Receipt.rememberTaken(a, claimed); err != nil {
			return link.Record{}, err
		}
	}
	if err != nil {
		return link.Record{}, err
	}
	if err := claim.Receipt.remember(a, claimed, stored); err != nil {
		return link.Record{}, err
	}
	return stored, nil
}

// makerOf finds the user who makes a claim, and checks that they may. It gives nil for a claim of the plain port.
func makerOf(a *application, claim Claim) (*account.User, error) {
	if claim.By == nil {
		return nil, nil
	}
	maker, err := a.makers.authenticate(a, *claim.By)
	if err != nil {
		return nil, err
	}
	if err := checkOwner(a, *maker, maker.ID, claim.Owner); err != nil {
		return nil, err
	}
	wanted := claim.ToLink()
	if err := checkTeam(a, *maker, link.NoTeam, wanted.Team()); err != nil {
		return nil, err
	}
	if err := checkDomainIsOpenTo(a, *maker, wanted.Domain); err != nil {
		return nil, err
	}
	return maker, nil
}

// place renews the link that the claim shares, if there is one, and otherwise stores a new one.
func (c Create) place(a *application, claim Claim, maker *account.User) (link.Record, error) {
	wanted := claim.ToLink()
	if err := a.checkOpen(wanted.Domain); err != nil {
		return link.Record{}, err
	}
	holder, held, err := a.tx.Link(wanted.Key())
	if err != nil {
		return link.Record{}, fmt.Errorf("read link: %w", err)
	}
	if held && claim.SharesWith(holder, a.now) {
		return c.renew(a, holder.Key(), claim, maker)
	}
	if err := followPointer(a, claim, c.Keep); err != nil {
		return link.Record{}, err
	}
	if held && holder.HoldsAliasAt(a.now) {
		return link.Record{}, ErrAliasTaken
	}
	hasTwin, err := a.hasTwin(wanted)
	if err != nil {
		return link.Record{}, err
	}
	if hasTwin {
		return link.Record{}, ErrAliasTaken
	}

	hasFirst, err := sharesFirstAlias(a, claim)
	if err != nil {
		return link.Record{}, err
	}
	if hasFirst {
		claim.Displaced = false
		return c.renew(a, claim.FirstAlias, claim, maker)
	}

	// The alias may be free only because the link that once displaced this URL has gone since.
	displaced, found, err := findDisplaced(a, claim)
	if err != nil {
		return link.Record{}, err
	}
	if found {
		return c.renew(a, displaced.Key(), claim, maker)
	}

	return c.placeNew(a, claim, maker, held)
}

// placeNew stores a link under an alias that no other holds. An expired one may still be stored there.
func (c Create) placeNew(a *application, claim Claim, maker *account.User, replacesExpired bool) (link.Record, error) {
	wanted := claim.ToLink()
	deleted, err := findDeletedHolders(a, maker, wanted)
	if errors.Is(err, ErrAliasHeld) && (maker == nil || claim.Strategy != "") {
		return link.Record{}, ErrAliasTaken // This makes the sender go on to the next derived alias.
	}
	if err != nil {
		return link.Record{}, err
	}
	if maker != nil {
		if err := admitNewLink(a, maker, claim); err != nil {
			return link.Record{}, err
		}
	}

	if replacesExpired {
		if err := a.removeLink(wanted.Key()); err != nil {
			return link.Record{}, err
		}
	}
	if err := dropFromBin(a, deleted); err != nil {
		return link.Record{}, err
	}
	record, err := c.insert(a, claim)
	if err != nil {
		return link.Record{}, err
	}
	return record, a.remember(authorIfAny(maker), history.Created, nil, &record)
}

// authorIfAny gives nil for a claim of the plain port.
func authorIfAny(maker *account.User) *history.Author {
	if maker == nil {
		return nil
	}
	return authorOf(*maker)
}

// admitNewLink checks that a user may make a link under a free alias, and counts it against their quota.
func admitNewLink(a *application, maker *account.User, claim Claim) error {
	isBelow, err := a.isBelowOthersLink(*maker, claim.ToLink())
	if err != nil {
		return err
	}
	if isBelow {
		return ErrPathTaken
	}

	if claim.Prepaid {
		a.paymentsUsed++
		return nil
	}
	if a.needsPrepayment(*maker) {
		return ErrQuotaUnpaid
	}
	return a.makers.charge(a, maker)
}

// sharesFirstAlias reports whether the claim's URL has got its first alias since the claim was refused there.
func sharesFirstAlias(a *application, claim Claim) (bool, error) {
	if claim.FirstAlias == "" || !a.tx.Holding().TakesWritesTo(claim.FirstAlias) {
		return false, nil
	}
	holder, held, err := a.tx.Link(claim.FirstAlias)
	if err != nil {
		return false, fmt.Errorf("read link: %w", err)
	}
	return held && claim.SharesWith(holder, a.now), nil
}

// findDisplaced finds a link that the claim shares, under an alias that a collision moved it to.
func findDisplaced(a *application, claim Claim) (l link.Link, found bool, err error) {
	if !claim.Shared {
		return link.Link{}, false, nil
	}
	candidates, err := a.tx.DisplacedLinks(claim.ToRecord())
	if err != nil {
		return link.Link{}, false, fmt.Errorf("read displaced links: %w", err)
	}
	for _, candidate := range candidates {
		if claim.SharesWith(candidate, a.now) && a.tx.Holding().TakesWritesTo(candidate.Key()) {
			return candidate, true, nil
		}
	}
	return link.Link{}, false, nil
}

func (c Create) insert(a *application, claim Claim) (link.Record, error) {
	record := claim.ToRecord()
	if err := c.storeRow(a, record); err != nil {
		return link.Record{}, fmt.Errorf("insert link: %w", err)
	}
	if err := a.takeSpellings(record.Link); err != nil {
		return link.Record{}, err
	}
	if claim.needsMark(a) {
		if err := a.tx.MarkDisplaced(record.Key()); err != nil {
			return link.Record{}, fmt.Errorf("mark link: %w", err)
		}
	}
	return record, nil
}

func (c Create) storeRow(a *application, record link.Record) error {
	if a.tx.PendingLinks() < c.MaxPending {
		return a.tx.InsertPending(c.Keep, record)
	}
	return a.tx.Insert(c.Keep, record)
}

// renew gives a shared link the claim's expiry, if that is later than its own.
func (c Create) renew(a *application, key link.Key, claim Claim, maker *account.User) (link.Record, error) {
	if claim.needsMark(a) {
		// An imported link is not known to be displaced until a create finds it so.
		if err := a.tx.MarkDisplaced(key); err != nil {
			return link.Record{}, fmt.Errorf("mark link: %w", err)
		}
	}
	before, _, err := a.tx.Record(key)
	if err != nil {
		return link.Record{}, fmt.Errorf("read link: %w", err)
	}
	if claim.ExpiresAt <= before.ExpiresAt {
		return before, nil
	}
	return a.changeLink(authorIfAny(maker), before, link.Change{ExpiresAt: new(claim.ExpiresAt)}, c.Keep)
}

// ClaimedAliases lists the aliases that an entry claims, for the event log. Only a Create has any.
func ClaimedAliases(entry []byte) []string {
	h, err := decodeHeader(entry)
	if err != nil || h.kind != kindCreate {
		return nil
	}
	var create Create
	if err := strictDecoding.Unmarshal(entry[headerSize:], &create); err != nil {
		return nil
	}
	aliases := make([]string, len(create.Claims))
	for i, claim := range create.Claims {
		aliases[i] = claim.Alias
	}
	return aliases
}
