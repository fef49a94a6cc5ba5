package cache

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type lookupCounts struct{ hits, misses atomic.Int64 }

type metrics struct {
	forwards, batches                 prometheus.Counter
	ownerDown, ownerSlow, ownerBehind prometheus.Counter
}

// Counts gives the hits and all lookups since the start.
func (c *Cache) Counts() (hits, lookups int64) {
	hits = c.client.hits.Load() + c.peer.hits.Load()
	return hits, hits + c.client.misses.Load() + c.peer.misses.Load()
}

func (c *Cache) registerMetrics() {
	registry := promauto.With(c.config.Metrics)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return registry.NewCounterVec(prometheus.CounterOpts{Name: "skiff_cache_" + name, Help: help}, labels)
	}
	for asker, counts := range map[string]*lookupCounts{"client": &c.client, "peer": &c.peer} {
		export := func(name, help string, count *atomic.Int64) {
			registry.NewCounterFunc(prometheus.CounterOpts{Name: "skiff_cache_" + name, Help: help, ConstLabels: prometheus.Labels{"asker": asker}},
				func() float64 { return float64(count.Load()) })
		}
		export("hits_total", "Lookups that this node's cache answered, for a client or for a peer.", &counts.hits)
		export("misses_total", "Lookups that this node's cache could not answer.", &counts.misses)
	}
	fallbacks := counter("fallbacks_total", "Lookups read from this node's database because of their owner's state.", "owner")
	c.metrics = metrics{
		forwards:    counter("forwards_total", "Lookups passed to their owner.").WithLabelValues(),
		batches:     counter("forward_batches_total", "Messages in which those lookups travelled.").WithLabelValues(),
		ownerDown:   fallbacks.WithLabelValues("down"),
		ownerSlow:   fallbacks.WithLabelValues("slow"),
		ownerBehind: fallbacks.WithLabelValues("behind"),
	}

	gauge := func(name, help string, value func() float64) {
		registry.NewGaugeFunc(prometheus.GaugeOpts{Name: "skiff_cache_" + name, Help: help}, value)
	}
	gauge("bytes", "Memory that the cached links take.", func() float64 { return float64(c.memory.usedBytes()) })
	gauge("limit_bytes", "The bound on that.", func() float64 { return float64(c.config.Bytes) })
	gauge("links", "Links in this node's cache.", func() float64 { return float64(c.memory.entries()) })
	gauge("owners_answering", "Other nodes to which lookups are being passed.", func() (answering float64) {
		for _, o := range c.owners.Load().others {
			if o.answering.Load() {
				answering++
			}
		}
		return answering
	})
}
