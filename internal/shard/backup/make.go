package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store/archive"
)

var errMoved = fmt.Errorf("%w: links moved between shards while the backup was made; try again", cluster.ErrNoQuorum)

// Maker makes backups of a cluster that has added a shard.
type Maker struct {
	router *shard.Router
	// copyDatabase gives this node's database as an archive.
	copyDatabase func() (io.ReadCloser, error)
}

// NewMaker returns a Maker. It must be called before the node answers its peers.
func NewMaker(router *shard.Router, copyDatabase func() (io.ReadCloser, error)) *Maker {
	m := &Maker{router: router, copyDatabase: copyDatabase}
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

	copies, err := m.fetchAll(ctx, partRequest{AllowUnconfirmed: allowUnconfirmed})
	if held != nil {
		err = errors.Join(err, held.end())
	}
	if err != nil {
		return nil, false, errors.Join(err, copies.Close())
	}

	backup, err = copies.pack()
	if err != nil {
		return nil, false, errors.Join(err, copies.Close())
	}
	return backup, slices.ContainsFunc(copies, func(p *part) bool { return p.Unconfirmed }), nil
}

// fetchAll gives main's copy first. After an error, it gives those that have to be closed.
func (m *Maker) fetchAll(ctx context.Context, request partRequest) (parts, error) {
	fetch := func(name string) (*part, error) { return m.fetch(ctx, name, request) }
	answers := shard.AskEach(m.router.Names()[1:], fetch)

	var others parts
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
	return append(parts{main}, others...), nil
}

type parts []*part

func (ps parts) Close() error {
	var failures []error
	for _, p := range ps {
		failures = append(failures, p.Close())
	}
	return errors.Join(failures...)
}

func (ps parts) pack() (io.ReadCloser, error) {
	listed := manifest{Family: rand.Text()}
	for _, p := range ps {
		if p.Holding == nil {
			return nil, cluster.ErrBehind
		}
		listed.Shards = append(listed.Shards, *p.Holding)
	}
	if !listed.isWhole() {
		return nil, errMoved
	}
	start, err := listed.encode()
	if err != nil {
		return nil, err
	}

	readers := []io.Reader{bytes.NewReader(start)}
	size := int64(len(start))
	for _, p := range ps {
		readers = append(readers, &wholeArchive{from: p.archive, left: p.size})
		size += p.size
	}
	content := struct {
		io.Reader
		io.Closer
	}{Reader: io.MultiReader(readers...), Closer: ps}
	return archive.PackStream(content, size), nil
}

// wholeArchive fails if a shard's copy ends early. The backup then breaks off, and never gets its checksum.
type wholeArchive struct {
	from io.Reader
	left int64
}

func (a *wholeArchive) Read(p []byte) (int, error) {
	if a.left == 0 {
		return 0, io.EOF
	}
	n, err := a.from.Read(p[:min(int64(len(p)), a.left)])
	a.left -= int64(n)
	if errors.Is(err, io.EOF) && a.left > 0 {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}
