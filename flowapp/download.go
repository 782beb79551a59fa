package flowapp

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/progress"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// download runs the inputs through the embedded runtime, and prints the summary.
func (p *program) download(ctx context.Context, s settings.Settings, defaultFetcher bool, inputs []lists.Input) error {
	var (
		job     *embedded
		summary *progress.Summary
	)
	began := time.Now()
	runtime := fx.Options(fx.Provide(newEmbedded), fx.Invoke(tuneCollector, showProgress), fx.Populate(&job),
		fx.Invoke(func(e *embedded) { e.config.FetcherIsDefault = defaultFetcher }))
	err := p.runApp(ctx, s, runtime, func() error {
		err := job.runtime.Run(ctx, inputs)
		summary = &progress.Summary{
			Progress: job.runtime.Progress(), Elapsed: time.Since(began), Finished: err == nil, Dir: s.Out,
		}
		return err
	})
	if summary == nil {
		return err
	}
	summary.Tell(p.console)
	failed := summary.Done() - summary.Outcomes[core.OK] - summary.Outcomes[core.RobotsDenied]
	if err == nil && s.Fail && failed > 0 {
		return failedURLs{failed, summary.Done(), s.Out}
	}
	return err
}

// failedURLs is what --fail makes of a finished run with failures.
type failedURLs struct {
	failed, all int64
	dir         string
}

func (f failedURLs) Error() string {
	return fmt.Sprintf("%d of %d URLs failed: see \"urlflow report %s\"", f.failed, f.all, f.dir)
}

// embedded holds the output folder open between the application's start and stop.
type embedded struct {
	config  local.Config
	runtime *local.Runtime
}

func newEmbedded(lifecycle fx.Lifecycle, s settings.Settings, b *backends, o observer, logger *slog.Logger) (*embedded, error) {
	backend, err := b.use(s)
	if err != nil {
		return nil, usageError{err}
	}
	e := &embedded{config: local.Config{
		Dir: s.Out, Store: s.Store, Fetcher: s.Fetcher, ShardSize: int64(s.ShardSize), RetryFailed: s.RetryFailed,
		Policy: policy(s), Lanes: backend, HostOf: httpfetch.Host, OnResult: o.onResult, Logger: logger,
	}}
	lifecycle.Append(fx.StartStopHook(
		func() (err error) {
			if e.runtime, err = local.Open(e.config); err == nil {
				o.metrics.Watch(e.load)
			}
			return err
		},
		func() error { return e.runtime.Close() },
	))
	return e, nil
}

func (e *embedded) load() (pending int64, pausedHosts int) {
	progress := e.runtime.Progress()
	return progress.Pending, progress.PausedHosts
}

func showProgress(lifecycle fx.Lifecycle, e *embedded, out *console.Console) {
	var stop func()
	lifecycle.Append(fx.StartStopHook(
		func() { stop = progress.Show(out, e.runtime.Progress, e.config.Lanes.RateOf) },
		func() { stop() },
	))
}
