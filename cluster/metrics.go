package cluster

import (
	"github.com/hashicorp/raft"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func (n *Node) registerMetrics() {
	metrics := promauto.With(n.config.Metrics)
	gauge := func(name, help string, labels prometheus.Labels, value func() uint64) {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels},
			func() float64 { return float64(value()) })
	}
	ofRaft := func(value func(*raft.Raft) uint64) func() uint64 {
		return func() uint64 {
			if r := n.raft.Load(); r != nil {
				return value(r)
			}
			return 0
		}
	}
	flag := func(holds func() bool) func() uint64 {
		return func() uint64 {
			if holds() {
				return 1
			}
			return 0
		}
	}

	for role, state := range map[string]raft.RaftState{
		"leader": raft.Leader, "follower": raft.Follower, "candidate": raft.Candidate, "none": raft.Shutdown,
	} {
		gauge("skiff_raft_role", "1 for this node's role in Raft; none before it joins and after a fault.",
			prometheus.Labels{"role": role}, flag(func() bool { return n.report().Role == state }))
	}
	gauge("skiff_raft_has_leader", "1 while this node knows a live leader.", nil, flag(func() bool { return !n.leaderless() }))
	gauge("skiff_ready", "1 while /-/ready answers 200.", nil, flag(func() bool { return n.Ready() == nil }))
	gauge("skiff_disk_low", "1 while free space is below the reserve.", nil, flag(n.config.DiskLow))
	gauge("skiff_raft_term", "This node's Raft term.", nil, n.term)
	gauge("skiff_raft_last_index", "Index of the last entry in this node's log.", nil, ofRaft((*raft.Raft).LastIndex))
	gauge("skiff_raft_commit_index", "Index of the last entry known to be committed.", nil, ofRaft((*raft.Raft).CommitIndex))
	gauge("skiff_raft_applied_index", "Index of the last entry applied to the database.", nil, n.config.Machine.AppliedIndex)
	gauge("skiff_raft_snapshot_index", "Index up to which the database is known to be durable.", nil,
		func() uint64 { return n.identity.get().snapshotIndex() })
	gauge("skiff_raft_first_index", "Index of the first entry in this node's log.", nil, func() uint64 {
		first, _ := n.log.FirstIndex()
		return first
	})
	n.commitSeconds = metrics.NewHistogram(prometheus.HistogramOpts{
		Name:    "skiff_raft_commit_duration_seconds",
		Help:    "Time from the leader's taking an entry to its being committed and applied.",
		Buckets: prometheus.ExponentialBuckets(250e-6, 2, 15),
	})
}
