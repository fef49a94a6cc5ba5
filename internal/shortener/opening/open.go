package opening

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// ErrNotLive is the usecase.ErrNotFound of a link that exists, but has not started or has ended, and has no fallback.
// Wrapping makes it an error of its own, with the same text and status.
var ErrNotLive = fmt.Errorf("%w", usecase.ErrNotFound)

// maxTries bounds how often one visit looks for its link anew, after it has lost a race for the link's last visit.
const maxTries = 3

// Request is a visit on the web port.
type Request struct {
	Host string
	// Path lacks its first slash.
	Path string
	Visit
}

// Opened is a link that a visitor has been let into.
type Opened struct {
	// Domain is the one that was asked. It is set even if there is an error.
	Domain *domain.Domain
	// Link lacks its targets if the visitor may not learn them.
	Link link.Link
	// Rest is what the path has after the link's alias.
	Rest string
	// FallsBack means that the link is not live, and leads to its fallback.
	FallsBack bool
	// Preview means that the visitor only wants to know where the link leads.
	Preview bool
	// At is the time of the visit.
	At link.Time
}

// Open serves a visit on the web port. It calls prove only for a protected link, which spares other visits that work.
// The caller then picks the target, and calls Count.
//
// A HEAD request or a bot takes none of a limited link's visits, and does not learn its targets. Nor does a preview of
// any protected link.
func (o *Opener) Open(ctx context.Context, request Request, prove func() Proof) (Opened, error) {
	now := o.state.Now()
	asked := o.state.Machine.Domains().Serving(request.Host)
	if held, isLive := o.heldLive(asked, request.Path, now); isLive {
		opened, err := o.openLive(ctx, Opened{Domain: asked, Link: held, At: now}, request.Visit, prove)
		// Otherwise the leader has refused to take a visit, and knows better what has become of the link.
		if !errors.Is(err, usecase.ErrNotFound) {
			return opened, err
		}
	}

	for range maxTries {
		match, err := o.confirmBehindPointers(fsm.PathRequest{Host: request.Host, Path: request.Path, Now: now})
		if err != nil {
			return Opened{Domain: asked}, err
		}
		if match.Link == nil {
			return Opened{Domain: match.Domain}, usecase.ErrNotFound
		}
		found := Opened{Domain: match.Domain, Link: *match.Link, Rest: match.Rest, Preview: match.Preview, At: now}
		if !found.Link.LiveAt(now) {
			return o.openFallback(ctx, found, prove)
		}
		opened, err := o.openLive(ctx, found, request.Visit, prove)
		if !errors.Is(err, usecase.ErrNotFound) {
			return opened, err
		}
		now = o.state.Now()
	}
	return Opened{Domain: asked}, ErrNotLive
}

// Count counts a visit that Open has let in. Previews and visits to a fallback don't count.
func (o *Opener) Count(opened Opened, visit Visit, choice link.Choice) {
	if !opened.Preview && !opened.FallsBack {
		o.count(opened.Link, visit, choice, opened.At)
	}
}

func (o *Opener) openLive(ctx context.Context, found Opened, visit Visit, prove func() Proof) (Opened, error) {
	if found.Preview {
		return previewOf(found), nil
	}
	if found.Link.Protected() {
		unlocked, err := o.guard.unlock(ctx, found.Link, visit, prove())
		if err != nil {
			return Opened{Domain: found.Domain}, err
		}
		found.Link = unlocked
	}
	return found, nil
}

// openFallback serves a link that is not live. Its fallback is as secret as its other targets, but takes no visit.
func (o *Opener) openFallback(ctx context.Context, found Opened, prove func() Proof) (Opened, error) {
	if found.Link.Routing().Fallback == "" {
		return Opened{Domain: found.Domain}, ErrNotLive
	}
	found.FallsBack = true
	if found.Preview {
		return previewOf(found), nil
	}
	if !found.Link.Protected() {
		return found, nil
	}
	if err := o.guard.checkLocks(ctx, found.Link, prove()); err != nil {
		return Opened{Domain: found.Domain}, err
	}
	return found, nil
}

func previewOf(found Opened) Opened {
	if found.Link.Protected() {
		found.Link = found.Link.WithoutTargets()
	}
	return found
}
