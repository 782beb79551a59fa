// Package metrics serves a run's figures to Prometheus. No metric has a label
// for the host: there may be millions.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/urlflow/urlflow/core"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry       *prometheus.Registry
	results        *prometheus.CounterVec
	bytes, retries prometheus.Counter
	latency        prometheus.Histogram
}

// New returns metrics that are all zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	register := promauto.With(registry)
	m := &Metrics{
		registry: registry,
		results:  register.NewCounterVec(prometheus.CounterOpts{Name: "urlflow_results_total", Help: "Results, by outcome."}, []string{"outcome"}),
		bytes:    register.NewCounter(prometheus.CounterOpts{Name: "urlflow_body_bytes_total", Help: "The decoded size of the bodies."}),
		retries:  register.NewCounter(prometheus.CounterOpts{Name: "urlflow_retries_total", Help: "Attempts after the first, of URLs that have their result."}),
		latency: register.NewHistogram(prometheus.HistogramOpts{
			Name: "urlflow_download_duration_seconds", Help: "How long each URL's last attempt took, without its waits.",
			Buckets: prometheus.ExponentialBuckets(0.005, 2, 17),
		}),
	}
	for _, outcome := range core.Outcomes() {
		m.results.WithLabelValues(string(outcome))
	}
	return m
}

// Observe counts a result.
func (m *Metrics) Observe(result core.Result) {
	m.results.WithLabelValues(string(result.Outcome)).Inc()
	if result.Outcome != core.NotModified { // its size is that of an earlier run's body
		m.bytes.Add(float64(result.Size))
	}
	m.retries.Add(float64(max(result.Attempts-1, 0)))
	if !result.FetchedAt.IsZero() {
		m.latency.Observe(result.Duration.Seconds())
	}
}

// Watch adds the gauges of a runtime. load is called at each scrape.
func (m *Metrics) Watch(load func() (pending int64, pausedHosts int)) {
	register := promauto.With(m.registry)
	register.NewGaugeFunc(prometheus.GaugeOpts{Name: "urlflow_backlog_urls", Help: "URLs that are queued and have no result."}, func() float64 {
		pending, _ := load()
		return float64(pending)
	})
	register.NewGaugeFunc(prometheus.GaugeOpts{Name: "urlflow_paused_hosts", Help: "Hosts that have asked to be left alone."}, func() float64 {
		_, paused := load()
		return float64(paused)
	})
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	return mux
}
