// Package opening serves visitors. It finds the link for an alias, enforces the link's protections and counts the
// visit.
//
// It never denies a link whose creation was acknowledged: a miss is confirmed with the leader first. Every redirect
// runs through this package, so a link that this node holds, and that has no protection, must cost no trip and no
// needless allocation.
package opening

import (
	"github.com/skiff/skiff/internal/account/password"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/visits/stats"
)

// Links finds a link without the leader. It may be out of date, and may return a link that has expired.
// It takes the text of a link.Key.
type Links interface {
	Link(alias string) (link.Link, bool, error)
}

// Visits counts a visit without waiting.
type Visits interface {
	Count(l link.Link, source stats.Source, now link.Time)
}

// Config is what an Opener works with.
type Config struct {
	State *usecase.State
	Links Links
	// Visits is nil if visits are not counted.
	Visits        Visits
	Authenticator Authenticator
	Passwords     *password.Hasher
}

// Opener opens links for visitors.
type Opener struct {
	state  *usecase.State
	links  Links
	visits Visits
	guard  guard
}

// NewOpener returns an Opener.
func NewOpener(config Config) *Opener {
	return &Opener{
		state:  config.State,
		links:  config.Links,
		visits: config.Visits,
		guard:  guard{state: config.State, authenticator: config.Authenticator, passwords: config.Passwords},
	}
}

// Visit is how a link is asked for.
type Visit struct {
	Source stats.Source
	// Head is set for a HEAD request, which is not counted.
	Head bool
	// Query is the raw one of the request. It is empty on the plain port, which passes none on.
	Query string
}

// LookUp serves a visit on the plain port, where no protected link opens.
func (o *Opener) LookUp(alias string, visit Visit) (link.Link, error) {
	found, err := o.Resolve(alias)
	if err != nil {
		return link.Link{}, err
	}
	if found.Protected() {
		return link.Link{}, ErrProtected
	}
	o.count(found, visit, link.Choice{URL: found.URL}, o.state.Now())
	return found, nil
}

func (o *Opener) count(visited link.Link, visit Visit, choice link.Choice, now link.Time) {
	if o.visits != nil && !visit.Head {
		o.visits.Count(visited, visit.Source.LedTo(visited, choice, visit.Query), now)
	}
}
