package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/lists"
)

var errMoved = fmt.Errorf("%w: links moved between shards while the backup was made; try again", cluster.ErrNoQuorum)

// Maker makes backups of a cluster that has added a shard.
type Maker struct {
	router *shard.Router
}

// NewMaker returns a Maker. It must be called before the node answers its peers.
func NewMaker(router *shard.Router) *Maker {
	m := &Maker{router: router}
	router.Node().Network().HandleStream(peer.PurposeBackup, m.servePart)
	return m
}

// IsSharded reports whether the cluster has added a shard. Until then, a backup is a copy of any node's database.
func (m *Maker) IsSharded() bool {
	return m.router.IsSharded()
}

// Make gives a backup that has every write that was acknowledged before the call. If that is allowed, a shard without a
// quorum gives what one of its ready nodes holds, and the backup is unconfirmed.
//
// Moves are held while the shards copy their databases, but not while the backup is read.
func (m *Maker) Make(ctx context.Context, allowUnconfirmed bool) (backup io.ReadCloser, unconfirmed bool, err error) {
	held, err := holdMoves(ctx, m.router)
	// Without a quorum of main, no move can begin.
	needsNoHold := errors.Is(err, cluster.ErrNoQuorum) && allowUnconfirmed && !m.router.Directory().IsRebalancing()
	if err != nil && !needsNoHold {
		return nil, false, err
	}

	parts, err := m.fetchAll(ctx, partRequest{AllowUnconfirmed: allowUnconfirmed})
	if held != nil {
		err = errors.Join(err, held.end())
	}
	copies := Copies(lists.Convert(parts, func(p *part) Copy { return p.Copy }))
	if err != nil {
		return nil, false, errors.Join(err, copies.Close())
	}

	backup, err = copies.Pack()
	if err != nil {
		return nil, false, errors.Join(err, copies.Close())
	}
	return backup, slices.ContainsFunc(parts, func(p *part) bool { return p.unconfirmed }), nil
}

// fetchAll gives main's copy first. After an error, it gives those that have to be closed.
func (m *Maker) fetchAll(ctx context.Context, request partRequest) ([]*part, error) {
	fetch := func(name string) (*part, error) { return m.fetch(ctx, name, request) }
	answers := shard.AskEach(m.router.Names()[1:], fetch)

	var others []*part
	for _, answer := range answers {
		if answer.Err == nil {
			others = append(others, answer.Value)
		}
	}
	if err := shard.FirstError(answers); err != nil {
		return others, err
	}

	// Main is copied last, so that it has every user and domain that a link of another shard names.
	main, err := fetch(directory.Main)
	if err != nil {
		return others, err
	}
	return append([]*part{main}, others...), nil
}
