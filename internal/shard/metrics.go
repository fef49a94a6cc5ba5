package shard

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/internal/shard/directory"
)

// forwardCounts count what this node has passed to other shards.
type forwardCounts struct {
	all     *prometheus.CounterVec
	lookups prometheus.Counter
	writes  prometheus.Counter
	reads   prometheus.Counter
}

func (r *Router) registerMetrics() {
	all := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "skiff_shard_forwards_total",
		Help: "Lookups, entries of the log and other requests that this node has passed to another shard.",
	}, []string{"kind"})
	r.forwards = forwardCounts{
		all:     all,
		lookups: all.WithLabelValues("lookup"),
		writes:  all.WithLabelValues("write"),
		reads:   all.WithLabelValues("read"),
	}
	r.config.Metrics.MustRegister(collector{router: r})
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	shardInfo      = describe("skiff_shard_info", "1 for the shard that this node belongs to.", "shard")
	shardSlots     = describe("skiff_shard_slots", "Slots that each shard owns, as far as this node knows.", "shard")
	shardReachable = describe("skiff_shard_reachable", "1 while a node of that shard answers this node.", "shard")
	shardHasLeader = describe("skiff_shard_has_leader", "1 while that shard has a leader, as far as this node knows.", "shard")

	catalogueVersion = describe("skiff_catalogue_version", "Changes to users, keys, domains and shards that this node has.")

	slotsLeft    = describe("skiff_rebalance_slots_left", "Slots that the rebalance has still to hand over.")
	linksToMove  = describe("skiff_move_links_total", "About how many links the move takes from this node's shard.")
	linksCopied  = describe("skiff_move_links_copied", "Links that the move has brought to this node's shard.")
	linksDeleted = describe("skiff_move_links_deleted", "Moved links that this node's shard has deleted.")
	moveSteps    = describe("skiff_move_steps_total", "Steps of moves that this node has applied.")
)

// collector shows nothing until the cluster adds a shard.
type collector struct {
	router *Router
}

// Describe names nothing, which is how a collector says that its metrics vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	r := c.router
	v := r.current()
	if v.shards == nil || v.holding == nil {
		return
	}
	gauge := func(description *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}

	gauge(shardInfo, 1, r.own)
	gauge(catalogueVersion, int64(v.holding.Catalogue.Number))
	left := 0
	for _, shard := range v.shards.Shards {
		health := r.HealthOf(shard.Name)
		gauge(shardSlots, int64(shard.Slots.Size()), shard.Name)
		gauge(shardReachable, oneIf(health.IsReachable), shard.Name)
		gauge(shardHasLeader, oneIf(health.HasLeader), shard.Name)
		left += max(0, shard.Slots.Size()-shard.Wanted)
	}
	gauge(slotsLeft, int64(left))

	var part directory.Part
	if move := v.shards.Move; move != nil && move.ID == v.holding.Part.Move.ID {
		part = v.holding.Part
	}
	isSource := part.Move.From == r.own
	gauge(linksToMove, part.Links)
	gauge(linksCopied, part.LinksDone*oneIf(!isSource))
	gauge(linksDeleted, part.LinksDone*oneIf(isSource))

	metrics <- prometheus.MustNewConstMetric(moveSteps, prometheus.CounterValue, float64(r.config.Machine.MoveSteps()))
	r.forwards.all.Collect(metrics)
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
