package opening

import (
	"errors"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// heldLive finds the live link whose alias is exactly the path. No other could win over it, so it needs no
// confirmation.
func (o *Opener) heldLive(asked *domain.Domain, path string, now link.Time) (link.Link, bool) {
	alias := link.StoredAlias(path)
	if link.CheckAlias(alias) != nil {
		return link.Link{}, false
	}
	// The error is dropped, because a replica that can't be read is just one more reason to ask the leader.
	held, found, _ := o.links.Link(string(link.KeyOf(asked.ID, alias)))
	if found && held.IsPointer() {
		return o.heldLiveBehind(held, now)
	}
	return held, found && held.LiveAt(now)
}

// MayHaveLink reports false only if it is confirmed that no link serves the path.
func (o *Opener) MayHaveLink(host, path string) bool {
	match, err := o.confirm(fsm.PathRequest{Host: host, Path: path, Now: o.state.Now()})
	return err != nil || match.Link != nil
}

// confirm finds what serves a request, in a state that has every acknowledged write. Without a quorum, it goes by what
// this node holds, and gives an error in place of a miss.
func (o *Opener) confirm(request fsm.PathRequest) (domain.Match, error) {
	// A visitor may send long headers and paths. What can't belong to a link is not passed on to the leader.
	request.Host = domain.HostOf(request.Host)
	if len(request.Path) > domain.MaxPathBytes {
		return o.state.Machine.Find(request)
	}

	askLeader := func() (domain.Match, error) { return o.findAtLeader(request) }
	findHeld := func() (domain.Match, error) { return o.state.FindHeld(request) }
	match, err := o.awaitLeader(request.Now, askLeader, findHeld)
	if errors.Is(err, cluster.ErrNoQuorum) {
		return o.findAlone(request, err)
	}
	return match, err
}

// findAlone goes by what one node of the path's shard holds. It denies only a link that has just that path, and has
// ended. Any other may be hidden by a new link, or have been started early.
func (o *Opener) findAlone(request fsm.PathRequest, noQuorum error) (domain.Match, error) {
	held, err := o.state.FindHeld(request)
	if err != nil || held.Link == nil {
		return domain.Match{}, noQuorum
	}
	isExact := held.Link.Key() == link.KeyOf(held.Domain.ID, link.StoredAlias(request.Path))
	mayDeny := isExact && !held.Link.StartsAfter(request.Now)
	if !held.LeadsSomewhere(request.Now) && !mayDeny {
		return domain.Match{}, noQuorum
	}
	return held, nil
}

func (o *Opener) findAtLeader(request fsm.PathRequest) (domain.Match, error) {
	// A node that has lost its database does not know the cluster's version, nor its domains.
	if o.state.HasVersion(fsm.DomainsVersion) || o.state.Machine.IsWithheld() {
		return o.state.FindAtLeader(request)
	}

	// The leader may be of the first release, which only looks up one alias. That settles the usual case, a new link.
	if alias := link.StoredAlias(request.Path); link.CheckAlias(alias) == nil {
		exact, err := o.state.LinkAtLeader(link.Key(alias))
		if err != nil {
			return domain.Match{}, err
		}
		if exact != nil && exact.LiveAt(request.Now) {
			return domain.Match{Domain: o.state.Machine.Domains().Default(), Link: exact}, nil
		}
	}
	// The version may have risen without this node's knowledge, and a domain been added. Catching up settles that too.
	if err := o.state.CatchUp(); err != nil {
		return domain.Match{}, err
	}
	if o.state.HasVersion(fsm.DomainsVersion) {
		return o.state.FindAtLeader(request)
	}
	return o.state.Machine.Find(request)
}
