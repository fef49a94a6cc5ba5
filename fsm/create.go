package fsm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// ReceiptLifetime is how long a client may repeat a create and get the same link.
const ReceiptLifetime = 24 * time.Hour

// Create stores links. Its claims may come from different users, and each has an outcome of its own.
type Create struct {
	Claims []Claim `cbor:"1,keyasint"`
	// Keep is how long a link that has an owner is kept after it expires.
	Keep link.Lifetime `cbor:"2,keyasint,omitempty"`
}

// Claim is one attempt to store a link under an alias. The link is created when the claim is applied.
type Claim struct {
	link.Record
	// Shared is set for a hash alias: a link that the URL has already is renewed and returned.
	Shared bool `cbor:"20,keyasint,omitempty"`
	// Displaced is set after a collision, when a shared alias is not the URL's first.
	Displaced bool `cbor:"21,keyasint,omitempty"`
	// By is nil on the plain port.
	By      *account.KeyHash `cbor:"22,keyasint,omitempty"`
	Receipt *Receipt         `cbor:"23,keyasint,omitempty"`
}

// Receipt identifies a client's request, whichever node it is sent to and whichever alias it draws there.
type Receipt struct {
	ID     []byte `cbor:"1,keyasint"`
	Digest []byte `cbor:"2,keyasint"` // of the whole request
	// Part counts the links of a batch from 1, and is 0 for a request with one.
	Part uint16 `cbor:"3,keyasint,omitempty"`
}

// Claimed is the outcome of a claim.
type Claimed struct {
	Refusal Refusal `cbor:"1,keyasint,omitempty"`
	Alias   string  `cbor:"2,keyasint,omitempty"`
	// Link is only given to a user, and lacks the URL, which is the claim's.
	Link *link.Record `cbor:"3,keyasint,omitempty"`
}

func (Create) kind() kind { return kindCreate }

func (c Create) apply(a *application) ([]Claimed, error) {
	outcomes := make([]Claimed, len(c.Claims))
	for i, claim := range c.Claims {
		// A microsecond each keeps the links of one entry in their order.
		claim.CreatedAt = a.now + link.Time(i)
		stored, err := a.claimOnce(claim, c.Keep)
		if outcomes[i].Refusal, err = asRefusal(err); err != nil {
			return nil, err
		}
		if outcomes[i].Refusal != 0 {
			continue
		}
		if outcomes[i].Alias = stored.Alias; claim.By != nil {
			stored.URL, outcomes[i].Link = "", &stored
		}
		a.written = append(a.written, stored.Alias)
	}
	return outcomes, nil
}

func (a *application) claimOnce(claim Claim, keep link.Lifetime) (link.Record, error) {
	var maker *account.User
	if claim.By != nil {
		actor, err := a.actor(*claim.By)
		if err != nil {
			return link.Record{}, err
		}
		if err := a.checkOwner(actor, actor.ID, claim.Owner); err != nil {
			return link.Record{}, err
		}
		maker = &actor
	}
	if claim.Receipt == nil {
		return a.claim(claim, maker, keep)
	}
	return a.claimWithReceipt(claim, maker, keep)
}

// claimWithReceipt keeps a receipt for the request, and for a batch one more for each of its links.
func (a *application) claimWithReceipt(claim Claim, maker *account.User, keep link.Lifetime) (link.Record, error) {
	id, digest, removeAt := claim.Receipt.ID, claim.Receipt.Digest, link.Lifetime(ReceiptLifetime).From(a.now)
	receipt, seen, err := a.tx.Receipt(id)
	if err := orRefuse(!seen || bytes.Equal(receipt.Digest, digest), err, ErrReceiptReused); err != nil {
		return link.Record{}, err
	}
	if part := claim.Receipt.Part; part > 0 {
		if !seen {
			err = a.tx.AddReceipt(id, store.Receipt{Digest: digest}, removeAt)
		}
		if id = binary.BigEndian.AppendUint16(slices.Concat(id, digest), part); err == nil {
			receipt, _, err = a.tx.Receipt(id)
		}
	}
	if err != nil || receipt.Link != nil {
		return *cmp.Or(receipt.Link, &link.Record{}), err
	}
	stored, err := a.claim(claim, maker, keep)
	if err != nil {
		return stored, err
	}
	stored.URL = ""
	return stored, a.tx.AddReceipt(id, store.Receipt{Digest: digest, Link: &stored}, removeAt)
}

// SharesWith reports whether the claim would get that link in place of a new one.
func (c Claim) SharesWith(l link.Link, now link.Time) bool {
	return c.Shared && l.HoldsAliasAt(now) && l.URL == c.URL && l.Owner == c.Owner && !l.Protected()
}

func (a *application) claim(claim Claim, maker *account.User, keep link.Lifetime) (link.Record, error) {
	holder, held, err := a.tx.Link(claim.Alias)
	switch {
	case err != nil:
		return link.Record{}, err
	case held && claim.SharesWith(holder, a.now):
		return a.renew(holder.Alias, claim, keep)
	case held && holder.HoldsAliasAt(a.now):
		return link.Record{}, ErrAliasTaken
	}
	// The alias may be free only because the link that displaced this URL has gone since.
	if twin, err := a.displacedTwin(claim); err != nil {
		return link.Record{}, err
	} else if twin != "" {
		return a.renew(twin, claim, keep)
	}

	if maker != nil {
		if err := a.charge(*maker, 1); err != nil {
			return link.Record{}, err
		}
	}
	if held {
		if err := a.remove(claim.Alias); err != nil {
			return link.Record{}, err
		}
	}
	if err = a.tx.Insert(keep, claim.Record); err == nil && claim.Displaced {
		err = a.tx.MarkDisplaced(claim.Alias)
	}
	return claim.Record, err
}

func (a *application) displacedTwin(claim Claim) (alias string, err error) {
	if !claim.Shared {
		return "", nil
	}
	twins, err := a.tx.DisplacedLinks(claim.Record)
	for _, twin := range twins {
		if claim.SharesWith(twin, a.now) {
			return twin.Alias, err
		}
	}
	return "", err
}

func (a *application) renew(alias string, claim Claim, keep link.Lifetime) (link.Record, error) {
	if claim.Displaced {
		// An imported link is not known to be displaced until a create finds it so.
		if err := a.tx.MarkDisplaced(alias); err != nil {
			return link.Record{}, err
		}
	}
	before, _, err := a.tx.Record(alias)
	if err != nil || claim.ExpiresAt <= before.ExpiresAt {
		return before, err
	}
	return a.change(before, link.Change{ExpiresAt: &claim.ExpiresAt}, keep)
}

// charge counts new links against a user's quota, unless they would pass it.
func (a *application) charge(user account.User, links int64) error {
	made := user.MadeToday(a.now)
	if links > user.Quota-made {
		return ErrOverQuota
	}
	user.Made, user.MadeOn = made+links, max(user.MadeOn, a.now.Day())
	return a.tx.PutUser(user)
}

// ClaimedAliases lists the aliases that an entry claims, for the event log. Only a Create has any.
func ClaimedAliases(entry []byte) []string {
	var create Create
	if h, body, err := decodeHeader(entry); err != nil || h.kind != kindCreate || strict.Unmarshal(body, &create) != nil {
		return nil
	}
	aliases := make([]string, len(create.Claims))
	for i, claim := range create.Claims {
		aliases[i] = claim.Alias
	}
	return aliases
}
