package fsm

import (
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Import stores links under the aliases that they came with, in order. Its result has an Outcome for each.
type Import struct {
	By    account.KeyHash `cbor:"1,keyasint"`
	Links []link.Link     `cbor:"2,keyasint"`
}

// Outcome is what became of one imported link.
type Outcome uint8

// The numbers are stored in the database.
const (
	Imported  Outcome = 0
	Unchanged Outcome = 1 // its alias already serves its URL
	Expired   Outcome = 2
	Conflict  Outcome = 3 // its alias serves another URL, and goes on doing so
)

func (Import) kind() kind { return kindImport }

func (c Import) apply(a *application) ([]Outcome, error) {
	if _, err := a.admin(c.By); err != nil {
		return nil, err
	}
	aliases := make([]string, len(c.Links))
	for i, l := range c.Links {
		aliases[i] = l.Alias
	}
	holders, err := a.tx.Links(aliases)
	if err != nil {
		return nil, err
	}

	outcomes := make([]Outcome, len(c.Links))
	fresh := make([]link.Record, 0, len(c.Links))
	for i, l := range c.Links {
		holder, held := holders[l.Alias]
		if outcomes[i] = importOutcome(l, holder, held, a.now); outcomes[i] != Imported {
			continue
		}
		if held {
			if err := a.remove(l.Alias); err != nil {
				return nil, err
			}
		}
		holders[l.Alias] = l
		fresh = append(fresh, link.Record{Link: l})
	}
	return outcomes, a.tx.Insert(0, fresh...)
}

func importOutcome(l, holder link.Link, held bool, now link.Time) Outcome {
	taken := held && holder.HoldsAliasAt(now)
	switch {
	case taken && holder.URL == l.URL:
		return Unchanged
	case !l.LiveAt(now):
		return Expired
	case taken:
		return Conflict
	}
	return Imported
}
