package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// isLoose reports whether a new link takes every spelling of its alias. One without an owner never does, because the
// plain protocol fixes its alias.
func (a *application) isLoose(l link.Link) bool {
	d, found := a.domains.WithID(l.Domain)
	return found && d.LooseAliases && (l.Owner != link.Nobody || l.IsPointer())
}

// hasTwin reports whether another link holds a new link's alias in another spelling, where spelling does not count.
func (a *application) hasTwin(l link.Link) (bool, error) {
	if !a.isLoose(l) {
		return false, nil
	}
	twin, found, err := domain.FindLoosely(a.tx, l.LooseKey())
	if err != nil {
		return false, fmt.Errorf("read link: %w", err)
	}
	return found && twin.HoldsAliasAt(a.now), nil
}

// takeSpellings lets every spelling of a new link's alias lead to it, if its domain is loose.
func (a *application) takeSpellings(l link.Link) error {
	if !a.isLoose(l) {
		return nil
	}
	if err := a.tx.PutLooseAlias(l); err != nil {
		return fmt.Errorf("store loose alias: %w", err)
	}
	return nil
}
