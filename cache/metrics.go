package cache

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// lookupCounts are plain numbers and not Prometheus counters, so that Counts can read them.
type lookupCounts struct {
	hits   atomic.Int64
	misses atomic.Int64
}

// Counts gives the hits and all lookups since the start.
func (c *Cache) Counts() (hits, lookups int64) {
	hits = c.clientLookups.hits.Load() + c.peerLookups.hits.Load()
	misses := c.clientLookups.misses.Load() + c.peerLookups.misses.Load()
	return hits, hits + misses
}

// forwardMetrics count what becomes of the lookups that other nodes own.
type forwardMetrics struct {
	forwards prometheus.Counter
	batches  prometheus.Counter
	spared   prometheus.Counter

	// These are the reasons to read this node's database after all.
	ownerDown   prometheus.Counter
	ownerSlow   prometheus.Counter
	ownerBehind prometheus.Counter
}

func (c *Cache) registerMetrics() {
	factory := promauto.With(c.config.Metrics)
	c.metrics = newForwardMetrics(factory)
	c.clientLookups.register(factory, "client")
	c.peerLookups.register(factory, "peer")

	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_cache_bytes",
		Help: "Memory that the cached links take.",
	}, func() float64 { return float64(c.memory.usedBytes()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_cache_limit_bytes",
		Help: "The bound on that.",
	}, func() float64 { return float64(c.config.Bytes) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_cache_links",
		Help: "Links in this node's cache.",
	}, func() float64 { return float64(c.memory.entries()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_cache_owners_answering",
		Help: "Other nodes to which lookups are being passed.",
	}, func() float64 { return float64(c.owners.Load().countAnswering()) })
}

func newForwardMetrics(factory promauto.Factory) forwardMetrics {
	fallbacks := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "skiff_cache_fallbacks_total",
		Help: "Lookups read from this node's database because of their owner's state.",
	}, []string{"owner"})
	return forwardMetrics{
		forwards: factory.NewCounter(prometheus.CounterOpts{
			Name: "skiff_cache_forwards_total",
			Help: "Lookups passed to their owner.",
		}),
		batches: factory.NewCounter(prometheus.CounterOpts{
			Name: "skiff_cache_forward_batches_total",
			Help: "Messages in which those lookups travelled.",
		}),
		spared: factory.NewCounter(prometheus.CounterOpts{
			Name: "skiff_cache_forwards_spared_total",
			Help: "Lookups read from this node's database because that was quicker than asking their owner.",
		}),
		ownerDown:   fallbacks.WithLabelValues("down"),
		ownerSlow:   fallbacks.WithLabelValues("slow"),
		ownerBehind: fallbacks.WithLabelValues("behind"),
	}
}

func (counts *lookupCounts) register(factory promauto.Factory, asker string) {
	labels := prometheus.Labels{"asker": asker}
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name:        "skiff_cache_hits_total",
		Help:        "Lookups that this node's cache answered, for a client or for a peer.",
		ConstLabels: labels,
	}, func() float64 { return float64(counts.hits.Load()) })
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name:        "skiff_cache_misses_total",
		Help:        "Lookups that this node's cache could not answer.",
		ConstLabels: labels,
	}, func() float64 { return float64(counts.misses.Load()) })
}
