package flowapp

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/metrics"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// observer sees every result of either runtime, for the metrics and the verbose log.
type observer struct {
	metrics *metrics.Metrics
	served  bool
	logger  *slog.Logger
}

func observerModule() fx.Option { return fx.Module("observer", fx.Provide(newObserver)) }

func newObserver(lifecycle fx.Lifecycle, s settings.Settings, logger *slog.Logger) observer {
	o := observer{metrics: metrics.New(), served: s.Metrics != "", logger: logger}
	if !o.served {
		return o
	}
	const patience = 10 * time.Second
	server := &http.Server{Handler: o.metrics.Handler(), ReadTimeout: patience, WriteTimeout: patience}
	lifecycle.Append(fx.StartStopHook(func() error {
		listener, err := net.Listen("tcp", s.Metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
		go func() { _ = server.Serve(listener) }() // it ends with Close
		return nil
	}, server.Close))
	return o
}

func (o observer) onResult(url string, result core.Result) {
	if o.served {
		o.metrics.Observe(result)
	}
	if o.logger.Enabled(context.Background(), slog.LevelDebug) {
		o.logger.Debug("result", "url", results.Redact(url), "outcome", string(result.Outcome),
			"status", result.Status, "attempts", result.Attempts, "size", result.Size, "error", result.Error)
	}
}
