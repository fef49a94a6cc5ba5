package fsm

import "github.com/skiff/skiff/internal/link"

// Create stores links under the hash aliases of their URLs. Its result has, for each claim, the alias that now serves
// the URL, or "" if another link holds the one claimed.
type Create struct {
	Claims []Claim `cbor:"1,keyasint"`
}

// Claim is one attempt to store a URL.
type Claim struct {
	Alias     string    `cbor:"1,keyasint"`
	URL       string    `cbor:"2,keyasint"`
	ExpiresAt link.Time `cbor:"3,keyasint"`
	// Displaced is set after a collision, when Alias is not the URL's first.
	Displaced bool `cbor:"4,keyasint,omitempty"`
}

func (Create) kind() kind { return kindCreate }

func (c Create) apply(a *application) ([]string, error) {
	aliases := make([]string, len(c.Claims))
	for i, claim := range c.Claims {
		var err error
		if aliases[i], err = a.claim(claim); err != nil {
			return nil, err
		}
		if aliases[i] != "" {
			a.written = append(a.written, aliases[i])
		}
	}
	return aliases, nil
}

func (a *application) claim(claim Claim) (alias string, err error) {
	holder, held, err := a.tx.Link(claim.Alias)
	if err != nil {
		return "", err
	}
	if held && holder.LiveAt(a.now) {
		if holder.URL != claim.URL {
			return "", nil
		}
		return holder.Alias, a.renew(holder, claim)
	}

	// The alias may be free only because the link that displaced this URL has gone since.
	if twin, found, err := a.tx.DisplacedLink(claim.URL, a.now); err != nil {
		return "", err
	} else if found {
		return twin.Alias, a.renew(twin, claim)
	}

	if held {
		if err := a.remove(claim.Alias); err != nil {
			return "", err
		}
	}
	err = a.tx.Insert(link.Link{Alias: claim.Alias, URL: claim.URL, CreatedAt: a.now, ExpiresAt: claim.ExpiresAt})
	if err == nil && claim.Displaced {
		err = a.tx.MarkDisplaced(claim.Alias)
	}
	return claim.Alias, err
}

func (a *application) renew(l link.Link, claim Claim) error {
	if claim.Displaced {
		// An imported link is not known to be displaced until a create finds it so.
		if err := a.tx.MarkDisplaced(l.Alias); err != nil {
			return err
		}
	}
	if claim.ExpiresAt <= l.ExpiresAt {
		return nil
	}
	a.changed = append(a.changed, l.Alias)
	return a.tx.SetExpiry(l.Alias, claim.ExpiresAt)
}

func (a *application) remove(alias string) error {
	a.changed = append(a.changed, alias)
	return a.tx.Remove(alias)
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
