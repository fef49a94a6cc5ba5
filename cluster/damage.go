package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/skiff/skiff/cluster/internal/repair"
)

// assembleRepair leaves all of it out for a state machine that has no checks.
func (n *Node) assembleRepair() {
	if n.instance.Checks == nil {
		return
	}
	parts := repair.Parts{Node: n.instance, Peers: n.peers, Panel: n.panel, Metrics: n.config.Metrics}
	interval := cmp.Or(n.config.ScrubInterval, DefaultScrubInterval)
	scrubber := repair.NewScrubber(parts, interval)
	forks := repair.NewForkCheck(parts)
	healer := repair.NewHealer(parts, forks)
	divergence := &repair.Divergence{Parts: parts, CommittedIndex: n.reads.CommittedIndex}
	n.comparer = repair.NewComparer(parts, interval)
	n.repairSteps = []func(){
		scrubber.Step, n.comparer.Step, n.comparer.ReviewResults, healer.Review, healer.Step, divergence.Step, forks.Step,
	}
}

func (n *Node) checkRoomForCopy() error {
	if n.config.CheckRoomForCopy == nil {
		return nil
	}
	return n.config.CheckRoomForCopy()
}

// Copy gives this node's database, once that has passed every check and no sound replica contradicts it.
func (n *Node) Copy(ctx context.Context) (io.ReadCloser, error) {
	return n.panel.Copy(ctx)
}

// CompareReplicas returns nil if this node leads, and a majority of the replicas hold the same as its own. It reads them all.
func (n *Node) CompareReplicas(ctx context.Context) error {
	if n.comparer == nil {
		return errors.ErrUnsupported
	}
	return n.comparer.CompareAll(ctx)
}
