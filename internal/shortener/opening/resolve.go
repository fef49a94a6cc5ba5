package opening

import (
	"errors"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Resolve finds the live link for an alias of the default domain, as a client of the plain port spelt it.
//
// It never gives usecase.ErrNotFound for a link whose creation was acknowledged. If the leader can't confirm a miss,
// the error says that instead.
func (o *Opener) Resolve(alias string) (link.Link, error) {
	found, err := o.findSpelt(alias)
	if err != nil || !found.IsPointer() {
		return found, err
	}

	now := o.state.Now()
	renamed, err := o.confirmBehind(found, now)
	if err != nil {
		return link.Link{}, err
	}
	if renamed == nil || !renamed.LiveAt(now) {
		return link.Link{}, usecase.ErrNotFound
	}
	return *renamed, nil
}

// findSpelt is Resolve, but may give a pointer.
func (o *Opener) findSpelt(alias string) (link.Link, error) {
	alias = link.StoredAlias(alias)
	if link.CheckAlias(alias) != nil {
		return link.Link{}, usecase.ErrNotFound
	}

	// A spelling is only tried once those before it are known to be missing, or it could lead to another link's target.
	spellings := link.Spellings(alias)
	for i, spelling := range spellings {
		// The error is dropped, because a replica that can't be read is just one more reason to ask the leader.
		local, held, _ := o.links.Link(spelling)
		if held && local.LiveAt(o.state.Now()) {
			return local, nil
		}

		confirmed, err := o.state.LinkAtLeader(link.Key(spelling))
		if errors.Is(err, cluster.ErrNoQuorum) {
			return o.resolveAlone(spellings[i:], err)
		}
		if err != nil {
			return link.Link{}, err
		}
		if confirmed != nil && confirmed.LiveAt(o.state.Now()) {
			return *confirmed, nil
		}
	}
	return link.Link{}, usecase.ErrNotFound
}

// resolveAlone goes by what this node holds, as nobody can confirm a miss. A lone node has to serve each of its links,
// also to the clients that collapse slashes.
func (o *Opener) resolveAlone(spellings []string, noQuorum error) (link.Link, error) {
	refusal := noQuorum
	for _, spelling := range spellings {
		local, held, _ := o.links.Link(spelling)
		if !held {
			continue
		}
		if local.LiveAt(o.state.Now()) {
			return local, nil
		}
		// This node may have missed a renewal, but the expiry is the best that it knows. A start may have been moved.
		if !local.StartsAfter(o.state.Now()) {
			refusal = usecase.ErrNotFound
		}
	}
	return link.Link{}, refusal
}
