package managing

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/google/uuid"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// attempt is a claim that can be made again, under another alias.
type attempt struct {
	claim fsm.Claim
	// position is that of its draft in the request.
	position int
	domain   *domain.Domain
	// aliasesTried counts the aliases that have been derived for it.
	aliasesTried int
	// hasFreedAlias means that its custom alias has been taken from a pointer that was left over.
	hasFreedAlias bool
	// drawnKey, if it is set, is the first random alias to draw.
	drawnKey link.Key
	// firstKey and seed are only set for a request that has been bound to its idempotency key. The one is the first random
	// alias to try, and the later ones are derived from the other. So a repeat tries the same.
	firstKey link.Key
	seed     []byte
}

// collisionsPerCharacter is after how many collisions a random alias gets one more character. So a domain whose short
// aliases are nearly all taken still gets new links.
const collisionsPerCharacter = 3

func (a *attempt) setKey(key link.Key) {
	a.claim.Alias = string(key)
	a.aliasesTried++
}

// hasCustomAlias reports whether the user chose the alias, in which case there is no other to try.
func (a *attempt) hasCustomAlias() bool {
	return a.claim.Strategy == ""
}

func (a *attempt) hasRandomAlias() bool {
	return a.claim.Strategy == link.Random || a.claim.Strategy == link.UUID
}

func weighAttempt(a *attempt) int {
	return weighClaim(a.claim)
}

func claimsOf(attempts []*attempt) []fsm.Claim {
	claims := make([]fsm.Claim, len(attempts))
	for i, a := range attempts {
		claims[i] = a.claim
	}
	return claims
}

// aliasPicker derives the aliases of the links for which the user chose none.
type aliasPicker struct {
	state  *usecase.State
	keep   link.Lifetime
	events *eventlog.Log
}

// pickNext gives an attempt the next alias of its strategy.
func (p aliasPicker) pickNext(a *attempt) {
	switch {
	case !a.hasRandomAlias():
		p.pickNextHash(a)
	case a.seed == nil:
		a.setKey(p.drawInService(a))
	case a.aliasesTried == 0 && a.firstKey != "":
		a.setKey(a.firstKey)
	default:
		derived := sha256.Sum256(fmt.Appendf(nil, "%x %d", a.seed, a.aliasesTried))
		a.setKey(a.randomKeyFrom(derived))
	}
}

// maxDraws is enough to find the one shard in ten that has a leader, nearly always.
const maxDraws = 64

// drawInService draws a random alias in a shard that takes writes. So links are still made while a shard is down.
func (p aliasPicker) drawInService(a *attempt) link.Key {
	if a.drawnKey != "" && a.aliasesTried == 0 && p.isInService(a.drawnKey) {
		return a.drawnKey
	}

	var key link.Key
	for range maxDraws {
		var random [sha256.Size]byte
		rand.Read(random[:])
		key = a.randomKeyFrom(random)
		if p.isInService(key) {
			break
		}
	}
	return key
}

func (p aliasPicker) isInService(key link.Key) bool {
	shards := p.state.Shards
	return !shards.IsSharded() || shards.HealthOf(shards.ShardOf(key)).HasLeader
}

func (a *attempt) randomKeyFrom(random [sha256.Size]byte) link.Key {
	if a.claim.Strategy == link.UUID {
		id, _ := uuid.NewRandomFromReader(bytes.NewReader(random[:])) // This can't fail, as there are enough bytes.
		return link.KeyOf(a.domain.ID, id.String())
	}
	length := a.domain.RandomAliasLength() + a.aliasesTried/collisionsPerCharacter
	return link.KeyOf(a.domain.ID, usecase.AliasFrom(random[:], length))
}

// hashAlias gives the alias that the attempt's URL has after that many collisions.
func (a *attempt) hashAlias(collisions int) string {
	if a.claim.By == nil {
		return link.HashAlias(a.claim.URL, collisions)
	}
	return link.SafeHashAlias(a.claim.URL+a.claim.Salt, collisions)
}

func (a *attempt) firstHashKey() link.Key {
	return link.KeyOf(a.domain.ID, a.hashAlias(0))
}

func (p aliasPicker) takeNextHash(a *attempt) {
	a.setKey(link.KeyOf(a.domain.ID, a.hashAlias(a.aliasesTried)))
	p.events.HashGenerated(a.claim.Alias, LoggedURL(a.claim.ToLink()))
}

// pickNextHash passes over the aliases that this node knows to be taken. Each user who shortens a URL takes one more of
// its hash aliases, so a popular URL would otherwise cost a trip to the leader for each earlier user.
func (p aliasPicker) pickNextHash(a *attempt) {
	claim := &a.claim
	for {
		if claim.Shared && a.aliasesTried > 0 {
			claim.Displaced = true
			if p.state.HasVersion(fsm.FirstAliasVersion) {
				claim.FirstAlias = a.firstHashKey()
			}
		}
		p.takeNextHash(a)

		// With shards, each alias has to be asked for: it may have a pointer, or the record of an earlier try.
		mayPassOver := claim.By != nil && !p.state.Shards.IsSharded()
		if !mayPassOver || !p.isKnownToBeTaken(claim) {
			return
		}
	}
}

func (p aliasPicker) isKnownToBeTaken(claim *fsm.Claim) bool {
	// The error is dropped, because this is only a shortcut. The state machine decides.
	holder, held, _ := p.state.Replica.Link(link.Key(claim.Alias))
	return held && p.keepsOut(holder, *claim)
}

func (p aliasPicker) keepsOut(holder link.Link, claim fsm.Claim) bool {
	now := p.state.Now()
	return holder.HoldsAliasAt(now) && !claim.SharesWith(holder, now)
}

// pickAfter gives an attempt its next alias, after a shard has said that the last is taken.
func (p aliasPicker) pickAfter(ctx context.Context, a *attempt, refused fsm.Claimed) error {
	switch {
	case refused.DisplacedTo != "":
		a.claim.Alias = string(refused.DisplacedTo)
		a.claim.Displaced = true
	case a.claim.Shared && p.state.Shards.IsSharded():
		return p.displace(ctx, a)
	default:
		p.pickNext(a)
	}
	return nil
}

// displace finds the next hash alias that seems free, and leaves a pointer to it at the first. See fsm.Displace.
func (p aliasPicker) displace(ctx context.Context, a *attempt) error {
	first := a.firstHashKey()
	command := fsm.Displace{Claim: fsm.Claim{Record: a.claim.Record, Shared: true}, Keep: p.keep}
	command.Claim.Alias = string(first)
	if a.claim.Displaced {
		command.From = link.Key(a.claim.Alias)
	}

	for command.To == "" {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.takeNextHash(a)
		holder, err := p.state.LinkAtLeader(link.Key(a.claim.Alias))
		if err != nil {
			return err
		}
		if holder == nil || !p.keepsOut(*holder, a.claim) {
			command.To = link.Key(a.claim.Alias)
		}
	}

	settled, err := usecase.SubmitFor(ctx, p.state, first, cluster.Growth, command)
	if err != nil {
		return err
	}
	a.claim.Alias = string(settled)
	a.claim.Displaced = settled != first
	return nil
}
