package cache

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type lookupCounts struct{ hits, misses prometheus.Counter }

type metrics struct {
	client, peer                      lookupCounts
	forwards, batches                 prometheus.Counter
	ownerDown, ownerSlow, ownerBehind prometheus.Counter
}

func (c *Cache) registerMetrics() {
	registry := promauto.With(c.config.Metrics)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return registry.NewCounterVec(prometheus.CounterOpts{Name: "skiff_cache_" + name, Help: help}, labels)
	}
	hits := counter("hits_total", "Lookups that this node's cache answered, for a client or for a peer.", "asker")
	misses := counter("misses_total", "Lookups that this node's cache could not answer.", "asker")
	fallbacks := counter("fallbacks_total", "Lookups read from this node's database because of their owner's state.", "owner")
	c.metrics = metrics{
		client:      lookupCounts{hits.WithLabelValues("client"), misses.WithLabelValues("client")},
		peer:        lookupCounts{hits.WithLabelValues("peer"), misses.WithLabelValues("peer")},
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
