// Package repair looks for damage that no request meets, and mends a damaged node.
//
//	Scrubber     reads all of this node's database and log, slowly
//	Comparer     on the leader, compares the replicas, part by part, and the results of their latest entries
//	Healer       makes a damaged node step back, and replaces its database with a copy from a sound one
//	Divergence   notices that this node has entries which its cluster has lost
//	ForkCheck    does so too, where the cluster has other entries with the same indexes and term
//
// A damaged log is replaced at the node's start, by package storage.
package repair

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/witness"
)

// Parts are the parts of a node that this package is built on.
type Parts struct {
	Node    *instance.Instance
	Peers   *health.Monitor
	Panel   *witness.Panel
	Metrics prometheus.Registerer
}

func (p Parts) newGauge(name, help string) prometheus.Gauge {
	return promauto.With(p.Metrics).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
}
