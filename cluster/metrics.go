package cluster

import (
	"errors"
	"path/filepath"

	"github.com/hashicorp/raft"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/internal/damage"
)

func newCommitHistogram(registry prometheus.Registerer) prometheus.Histogram {
	return promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "skiff_raft_commit_duration_seconds",
		Help:    "Time from the leader's taking an entry to its being committed and applied.",
		Buckets: prometheus.ExponentialBuckets(250e-6, 2, 15),
	})
}

var roleNames = map[raft.RaftState]string{
	raft.Leader:    "leader",
	raft.Follower:  "follower",
	raft.Candidate: "candidate",
	raft.Shutdown:  "none",
}

func (n *Node) registerGauges() {
	g := gauges{factory: promauto.With(n.config.Metrics)}
	store := n.instance.Store

	for role, name := range roleNames {
		g.flag("skiff_raft_role", "1 for this node's role in Raft; none before it joins and after a fault.",
			prometheus.Labels{"role": name}, func() bool { return n.self.Report().Role == role })
	}
	g.flag("skiff_raft_has_leader", "1 while this node knows a live leader.", nil,
		func() bool { return !n.peers.Leaderless() })
	g.flag("skiff_ready", "1 while /-/ready answers 200.", nil,
		func() bool { return n.Ready() == nil })
	g.flag("skiff_disk_low", "1 while free space is below the reserve.", nil, n.config.DiskLow)

	g.number("skiff_damage_findings", "Pieces of damage that this node has found in its database, until it has replaced that.",
		func() uint64 { return uint64(n.instance.Damage.Count()) })
	g.number("skiff_files_set_aside", "Damaged databases and Raft logs that lie in the data folder until they are deleted.",
		func() uint64 { return uint64(damage.CountAside(filepath.Dir(n.config.LogPath))) })
	g.flag("skiff_replicas_disputed", "1 on a leader that has found replicas to differ, with no majority for any.", nil,
		func() bool { return n.instance.Dispute() != "" })
	g.flag("skiff_diverged", "1 on a node that holds writes which its leader lacks, and so serves no links.", nil,
		func() bool { return errors.Is(n.instance.HaltCause(), fault.ErrDiverged) })

	g.factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_clock_offset_seconds",
		Help: "How far this machine's clock is ahead of the cluster's time; 0 while they are within 5 s.",
	}, func() float64 { return n.self.Clock.Offset().Seconds() })

	g.number("skiff_raft_term", "This node's Raft term.", n.instance.Term)
	g.number("skiff_raft_last_index", "Index of the last entry in this node's log.",
		n.zeroWithoutRaft((*raft.Raft).LastIndex))
	g.number("skiff_raft_commit_index", "Index of the last entry known to be committed.",
		n.zeroWithoutRaft((*raft.Raft).CommitIndex))
	g.number("skiff_raft_applied_index", "Index of the last entry applied to the database.",
		n.config.Machine.AppliedIndex)
	g.number("skiff_raft_snapshot_index", "Index up to which the database is known to be durable.",
		func() uint64 { return store.Identity.Get().SnapshotIndex() })
	g.number("skiff_raft_first_index", "Index of the first entry in this node's log.", func() uint64 {
		first, _ := store.Log.FirstIndex() // A log that can't be read shows as empty.
		return first
	})
}

func (n *Node) zeroWithoutRaft(value func(*raft.Raft) uint64) func() uint64 {
	return func() uint64 {
		r := n.instance.Raft()
		if r == nil {
			return 0
		}
		return value(r)
	}
}

// gauges registers metrics that are read when they are scraped.
type gauges struct {
	factory promauto.Factory
}

func (g gauges) number(name, help string, value func() uint64) {
	options := prometheus.GaugeOpts{Name: name, Help: help}
	g.factory.NewGaugeFunc(options, func() float64 { return float64(value()) })
}

func (g gauges) flag(name, help string, labels prometheus.Labels, holds func() bool) {
	options := prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}
	g.factory.NewGaugeFunc(options, func() float64 {
		if holds() {
			return 1
		}
		return 0
	})
}
