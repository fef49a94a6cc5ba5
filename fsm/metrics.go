package fsm

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func (m *Machine) registerMetrics(registry prometheus.Registerer) {
	metrics := promauto.With(registry)
	gauge := func(name, help string, value func() int64) {
		options := prometheus.GaugeOpts{Name: name, Help: help}
		metrics.NewGaugeFunc(options, func() float64 { return float64(value()) })
	}

	m.swept = metrics.NewCounter(prometheus.CounterOpts{
		Name: "skiff_links_swept_total",
		Help: "Expired links removed from this node's database.",
	})
	gauge("skiff_links_stored", "Links in this node's database.", m.Links)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_checksums_complete",
		Help: "1 once every link has its checksum. Those of the first release get theirs after the upgrade.",
	}, func() float64 {
		if m.store.ChecksumsAreComplete() {
			return 1
		}
		return 0
	})
	gauge("skiff_links_pending", "Links of a burst of creates that are stored and served, but not merged with the others yet.",
		func() int64 { return int64(m.store.PendingLinks()) })
	gauge("skiff_visits_stored", "Visits that the links in this node's database show, without those of bots.",
		func() int64 { return m.state.Load().Visits })
	gauge("skiff_visits_unfolded_bytes", "Counts of visits that are stored, but that the links don't show yet.",
		m.PendingVisitBytes)
	gauge("skiff_cluster_version", "The cluster version that this node's database has reached.",
		func() int64 { return int64(m.ClusterVersion()) })
	gauge("skiff_database_bytes", "Size of the SQLite database file.", func() int64 {
		database, _ := m.store.FileSizes()
		return database
	})
	gauge("skiff_database_wal_bytes", "Size of SQLite's write-ahead log.", func() int64 {
		_, wal := m.store.FileSizes()
		return wal
	})
}
