package managing

import (
	"context"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// Shorten is the create of the plain port. It stores a URL under its hash alias, or renews the link that holds the URL
// there, and returns the alias. The link has no owner.
func (c *Creator) Shorten(url string) (string, error) {
	if err := link.CheckURL(url); err != nil {
		return "", err
	}
	tried := attempt{claim: fsm.Claim{Shared: true}, domain: &defaultDomain}
	tried.claim.URL = url
	tried.claim.ExpiresAt = c.DefaultExpiry()
	c.aliases.pickNext(&tried)

	// Collisions are rare, so each may cost a trip of its own.
	for {
		result, err := c.claims.sendOne(tried.claim)
		if err != nil {
			return "", err
		}
		if result.Refusal != fsm.ErrAliasTaken {
			return result.Alias, result.Refusal.Err()
		}
		if err := c.aliases.pickAfter(context.Background(), &tried, result); err != nil {
			return "", err
		}
	}
}

// defaultDomain lacks the settings, none of which the plain port goes by.
var defaultDomain domain.Domain
