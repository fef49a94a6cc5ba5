package witness

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// echoMethod tells a node whether its database is an echo, as storage.Identity describes.
var echoMethod = peer.Method[bool, struct{}]{Name: "echo"}

var errKnownDamage = fmt.Errorf("%w: this node's database is damaged, so it gives no copy; see `skiff cluster status`", damage.ErrFound)

// Copy gives a copy of the database that has passed its checks, and that no sound replica contradicts.
func (p *Panel) Copy(ctx context.Context) (io.ReadCloser, error) {
	const noReceiver = ""
	copied, err := p.copyAndCompare(ctx, noReceiver)
	return copied.archive, err
}

// CopyFor is Copy for another member, which has no say in it.
//
// The members that could vouch for the copy may be down. It is made all the same, as the receiver may be needed for a quorum.
// That is then told that its database is an echo.
func (p *Panel) CopyFor(ctx context.Context, receiver peer.Target) (io.ReadCloser, error) {
	copied, err := p.copyAndCompare(ctx, receiver.ID)
	if err != nil {
		return nil, err
	}
	couldBeWitnessed := len(p.node.Others().Without(receiver.ID)) > 0
	if !copied.isWitnessed && couldBeWitnessed {
		// A node of the first release does not know the call, and takes no part in comparisons anyway.
		_ = p.tellEcho(ctx, receiver, true)
	}
	return copied.archive, nil
}

type checkedCopy struct {
	archive     io.ReadCloser
	isWitnessed bool
}

// fill is this node's own work for a copy.
func (c *checkedCopy) fill(ctx context.Context, own statemachine.Inspection) (statemachine.Digest, error) {
	archive, digest, err := own.Copy(ctx)
	c.archive = archive
	return digest, err
}

func (c *checkedCopy) discard() error {
	if c.archive == nil {
		return nil
	}
	return c.archive.Close()
}

func (p *Panel) copyAndCompare(ctx context.Context, receiver peer.ID) (checkedCopy, error) {
	if p.node.Checks == nil {
		archive, err := p.node.Machine.Copy()
		return checkedCopy{archive: archive, isWitnessed: true}, err
	}
	if p.node.IsDamaged() || p.node.IsDistrusted() {
		return checkedCopy{}, errKnownDamage
	}
	if err := p.CheckRoom(); err != nil {
		return checkedCopy{}, err
	}

	var copied checkedCopy
	whole := statemachine.Part{Rows: statemachine.AllRows}
	compared, err := p.compare(ctx, receiver, whole, copied.fill)
	if err != nil {
		return checkedCopy{}, errors.Join(err, copied.discard())
	}
	copied.isWitnessed = compared.Replicas > 1

	// A dispute is not settled by the other party's absence.
	dispute := p.node.Dispute()
	if dispute != "" && !copied.isWitnessed {
		refusal := fmt.Errorf("%w: %s", damage.ErrFound, dispute)
		return checkedCopy{}, errors.Join(refusal, copied.discard())
	}
	return copied, nil
}

func (p *Panel) tellEcho(ctx context.Context, node peer.Target, isEcho bool) error {
	if node.ID == p.node.Self.ID {
		_, err := p.serveEcho(ctx, isEcho)
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.RPCTimeout)
	defer cancel()
	_, err := echoMethod.Call(ctx, p.node.Network, node, isEcho)
	return err
}

func (p *Panel) serveEcho(_ context.Context, isEcho bool) (struct{}, error) {
	return struct{}{}, p.node.Store.Identity.Update(func(id *storage.Identity) { id.IsEcho = isEcho })
}

// VouchForAll is for when every member has been found to hold the same. None is an echo from then on. One that does not hear of it
// will after the next pass.
func (p *Panel) VouchForAll(ctx context.Context) {
	roster.AskAll(p.node.Members(), func(member roster.Member) error { return p.tellEcho(ctx, member.Target, false) })
}
