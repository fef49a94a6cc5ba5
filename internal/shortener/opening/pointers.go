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

// heldLiveBehind is heldLive for the link that a later alias leads to.
func (o *Opener) heldLiveBehind(pointer link.Link, now link.Time) (link.Link, bool) {
	wanted := pointer.Rules.Pointer
	held, found, _ := o.links.Link(string(wanted.To))
	return held, found && wanted.LeadsTo(held) && held.LiveAt(now)
}

// confirmBehind gives the link that a later alias leads to, or nil if that is deleted or gone.
func (o *Opener) confirmBehind(pointer link.Link, now link.Time) (*link.Link, error) {
	if held, isLive := o.heldLiveBehind(pointer, now); isLive {
		return &held, nil
	}
	wanted := pointer.Rules.Pointer
	confirmed, err := o.state.LinkAtLeader(wanted.To)
	if errors.Is(err, cluster.ErrNoQuorum) {
		// As under its first alias, a lone node goes by the link that it holds.
		if held, found, _ := o.links.Link(string(wanted.To)); found && wanted.LeadsTo(held) {
			return &held, nil
		}
	}
	if err != nil || confirmed == nil || !wanted.LeadsTo(*confirmed) {
		return nil, err
	}
	return confirmed, nil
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

		match.Link, err = o.confirmBehind(pointer, request.Now)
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
