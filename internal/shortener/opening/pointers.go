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
	if held, isLive := o.heldLiveBehind(pointer, now); isLive {
		return &held, nil
	}

	confirmed, err := o.askLeaderBehind(pointer)
	if errors.Is(err, cluster.ErrNoQuorum) {
		if held := o.heldBehind(pointer); needsNoLeader(held, now) {
			return held, nil
		}
	}
	return confirmed, err
}

// askLeaderBehind gives the link that a later alias leads to, as its shard's leader has it, or nil.
func (o *Opener) askLeaderBehind(pointer link.Link) (*link.Link, error) {
	wanted := pointer.Rules.Pointer
	confirmed, err := o.state.LinkAtLeader(wanted.To)
	if err != nil || confirmed == nil || !wanted.LeadsTo(*confirmed) {
		return nil, err
	}
	return confirmed, nil
}

// needsNoLeader reports whether a node without a quorum may answer from the link that it holds. Promise 2 lets it deny a link that
// has expired. It must not deny one that has yet to start, because the start may have been moved.
func needsNoLeader(held *link.Link, now link.Time) bool {
	return held != nil && !held.StartsAfter(now)
}

// followPointer is confirmBehind for the web port, where a link that is not live may lead somewhere too. It gives the match with
// the renamed link in place of the pointer.
func (o *Opener) followPointer(match domain.Match, now link.Time) (domain.Match, error) {
	pointer := *match.Link
	matchWith := func(renamed *link.Link) domain.Match {
		followed := match
		followed.Link = renamed
		return followed
	}
	if held, isLive := o.heldLiveBehind(pointer, now); isLive {
		return matchWith(&held), nil
	}

	askLeader := func() (domain.Match, error) {
		confirmed, err := o.askLeaderBehind(pointer)
		return matchWith(confirmed), err
	}
	findHeld := func() (domain.Match, error) {
		return matchWith(o.heldBehind(pointer)), nil
	}
	followed, err := o.awaitLeader(now, askLeader, findHeld)
	if errors.Is(err, cluster.ErrNoQuorum) {
		held := matchWith(o.heldBehind(pointer))
		if held.LeadsSomewhere(now) || needsNoLeader(held.Link, now) {
			return held, nil
		}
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
