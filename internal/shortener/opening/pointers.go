package opening

import (
	"errors"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// maxPointersPassed bounds the trips for one path. It takes one for each pointer that does not serve the path.
const maxPointersPassed = link.MaxAliasParts + 2

// heldBehind gives the link that a later alias leads to, as this node holds it, or nil.
func (o *Opener) heldBehind(pointer link.Link) *link.Link {
	wanted := pointer.Rules.Pointer
	held, found, _ := o.links.Link(string(wanted.To))
	if !found || !wanted.LeadsTo(held) {
		return nil
	}
	return &held
}

// heldLiveBehind is heldLive for the link that a later alias leads to.
func (o *Opener) heldLiveBehind(pointer link.Link, now link.Time) (link.Link, bool) {
	held := o.heldBehind(pointer)
	if held == nil || !held.LiveAt(now) {
		return link.Link{}, false
	}
	return *held, true
}

// confirmBehind gives the link that a later alias leads to, or nil if that is deleted or gone.
func (o *Opener) confirmBehind(pointer link.Link, now link.Time) (*link.Link, error) {
	held := o.heldBehind(pointer)
	if held != nil && held.LiveAt(now) {
		return held, nil
	}
	return o.askLeaderBehind(pointer, held, now)
}

// askLeaderBehind takes what heldBehind has given, for the case that there is no quorum.
func (o *Opener) askLeaderBehind(pointer link.Link, held *link.Link, now link.Time) (*link.Link, error) {
	wanted := pointer.Rules.Pointer
	confirmed, err := o.state.LinkAtLeader(wanted.To)
	// As under its first alias, a lone node goes by the end of a link that it holds. A start may have been moved.
	if errors.Is(err, cluster.ErrNoQuorum) && held != nil && !held.StartsAfter(now) {
		return held, nil
	}
	if err != nil || confirmed == nil || !wanted.LeadsTo(*confirmed) {
		return nil, err
	}
	return confirmed, nil
}

// followPointer is confirmBehind for the web port, where a link that is not live may lead somewhere too. It gives the match with
// the renamed link in place of the pointer.
func (o *Opener) followPointer(match domain.Match, now link.Time) (domain.Match, error) {
	pointer := *match.Link
	held := match
	held.Link = o.heldBehind(pointer)
	if held.Link != nil && held.Link.LiveAt(now) {
		return held, nil
	}

	askLeader := func() (domain.Match, error) {
		renamed, err := o.askLeaderBehind(pointer, held.Link, now)
		confirmed := match
		confirmed.Link = renamed
		return confirmed, err
	}
	findHeld := func() (domain.Match, error) { return held, nil }
	followed, err := o.awaitLeader(now, askLeader, findHeld)
	if errors.Is(err, cluster.ErrNoQuorum) && held.LeadsSomewhere(now) {
		return held, nil
	}
	return followed, err
}

// confirmBehindPointers is confirm, and gives the renamed link in place of a pointer. If that link is gone, or does not
// forward the rest of the path, the search goes on as if there were no pointer.
func (o *Opener) confirmBehindPointers(request fsm.PathRequest) (domain.Match, error) {
	for {
		match, err := o.confirm(request)
		if err != nil || match.Link == nil || !match.Link.IsPointer() {
			return match, err
		}
		pointer := *match.Link

		match, err = o.followPointer(match, request.Now)
		if err != nil {
			return domain.Match{}, err
		}
		if match.Link != nil && (!match.IsPrefix || match.Link.Routing().ForwardPath) {
			return match, nil
		}
		if len(request.PassOver) == maxPointersPassed {
			return domain.Match{Domain: match.Domain}, nil
		}
		request.PassOver = append(request.PassOver, pointer.Key())
	}
}
