package fsm

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func (m *Machine) registerMetrics(registry prometheus.Registerer) {
	metrics := promauto.With(registry)
	m.swept = metrics.NewCounter(prometheus.CounterOpts{
		Name: "skiff_links_swept_total", Help: "Expired links removed from this node's database.",
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_links_stored", Help: "Links in this node's database.",
	}, func() float64 { return float64(m.Links()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_visits_stored", Help: "Visits that the links in this node's database show, without those of bots.",
	}, func() float64 { return float64(m.state.Load().Visits) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_visits_unfolded_bytes", Help: "Counts of visits that are stored, but that the links don't show yet.",
	}, func() float64 { return float64(m.UnfoldedBytes()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_database_bytes", Help: "Size of the SQLite database file.",
	}, func() float64 { size, _ := m.store.FileSizes(); return float64(size) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_database_wal_bytes", Help: "Size of SQLite's write-ahead log.",
	}, func() float64 { _, size := m.store.FileSizes(); return float64(size) })
}
