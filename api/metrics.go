package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// handler returns the status that it wrote, which spares each request a wrapper around its writer.
type handler func(http.ResponseWriter, *http.Request) (status int)

func newDurations(registry prometheus.Registerer) *prometheus.HistogramVec {
	return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "skiff_http_request_duration_seconds",
		Help: "Time from a request's header being read to its answer being written.",
		Buckets: []float64{
			25e-6, 50e-6, 100e-6, 150e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5,
		},
	}, []string{"route", "status"})
}

func (a *api) measured(route string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		status := handle(w, r)
		a.durations.WithLabelValues(route, strconv.Itoa(status)).Observe(time.Since(started).Seconds())
	}
}
