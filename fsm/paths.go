package fsm

import (
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// isBelowOthersLink reports whether a new link would take visitors from one that forwards its path, and that the maker
// does not manage. Otherwise any user could make hr/payroll, and get those who trust the link hr.
func (a *application) isBelowOthersLink(maker account.User, l link.Link) (bool, error) {
	if maker.ManagesAll() {
		return false, nil
	}
	parts := strings.SplitN(l.Alias, "/", link.MaxAliasParts+1)
	for count := 1; count < len(parts); count++ {
		start := link.Link{Domain: l.Domain, Alias: strings.Join(parts[:count], "/")}
		above, found, err := a.findInAnySpelling(start)
		if err != nil {
			return false, fmt.Errorf("read link: %w", err)
		}
		above = above.AsRenamed()
		if found && above.Routing().ForwardPath && above.HoldsAliasAt(a.now) && !maker.Manages(above) {
			return true, nil
		}
	}
	return false, nil
}

// findInAnySpelling finds the link that a visitor of that domain and alias would get.
func (a *application) findInAnySpelling(wanted link.Link) (link.Link, bool, error) {
	exact, found, err := a.tx.Link(wanted.Key())
	if err != nil || found {
		return exact, found, err
	}
	if d, isKnown := a.domains.WithID(wanted.Domain); !isKnown || !d.LooseAliases {
		return link.Link{}, false, nil
	}
	return domain.FindLoosely(a.tx, wanted.LooseKey())
}
