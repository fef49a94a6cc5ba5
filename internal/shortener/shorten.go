package shortener

import (
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

// Shorten stores a URL under its hash alias, or renews the link that holds it there, and returns the alias.
func (s *Service) Shorten(url string) (string, error) {
	if err := link.CheckURL(url); err != nil {
		return "", err
	}
	claim := fsm.Claim{URL: url, ExpiresAt: s.config.DefaultLifetime.From(s.now())}
	// Only the state machine knows for sure that an alias is taken. Collisions are rare, so each costs a trip of its own.
	for attempt := 0; ; attempt++ {
		claim.Alias, claim.Displaced = link.HashAlias(url, attempt), attempt > 0
		s.config.Events.HashGenerated(claim.Alias, url)
		if alias, err := s.claims.Do(claim, weight(claim.Alias, url)); alias != "" || err != nil {
			return alias, err
		}
	}
}

func weight(alias, url string) int { return len(alias) + len(url) + linkOverhead }
