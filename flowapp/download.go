package flowapp

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/progress"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

// download runs the inputs through the embedded runtime, and prints the summary.
func (p *program) download(ctx context.Context, s settings.Settings, inputs []lists.Input) error {
	var job *embedded
	app := fx.New(
		fx.NopLogger,
		fx.Supply(s, p.console),
		fx.Provide(newLogger, newEmbedded),
		fetchers(),
		fx.Options(p.options...),
		fx.Invoke(showProgress),
		fx.Populate(&job),
	)
	if err := app.Err(); err != nil {
		return dig.RootCause(err)
	}

	// fx abandons a hook when its context ends, so an interrupt reaches only the run.
	uninterrupted := context.WithoutCancel(ctx)
	began := time.Now()
	if err := app.Start(uninterrupted); err != nil {
		return err
	}
	runErr := job.runtime.Run(ctx, inputs)
	stopErr := app.Stop(uninterrupted)

	summary := progress.Summary{
		Progress: job.runtime.Progress(),
		Elapsed:  time.Since(began),
		Finished: runErr == nil,
		Dir:      s.Out,
		Store:    s.Store,
	}
	for _, line := range summary.Lines() {
		p.console.Printf("%s", line)
	}
	if stopErr != nil && errors.Is(runErr, context.Canceled) {
		return stopErr // an interrupt must not hide it
	}
	return errors.Join(runErr, stopErr)
}

func newLogger(out *console.Console) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// embedded holds the output folder open between the application's start and stop.
type embedded struct{ runtime *local.Runtime }

func newEmbedded(lifecycle fx.Lifecycle, s settings.Settings, b backend, logger *slog.Logger) *embedded {
	config := local.Config{
		Dir:   s.Out,
		Store: s.Store,
		Policy: core.Policy{
			FlushDelay:   s.FlushDelay,
			FlushMaxWait: s.FlushMaxWait,
			FlushSize:    s.FlushSize,
			MaxPause:     s.MaxPause,
		},
		Lanes: lanes.Config{
			Fetcher:         b.fetcher,
			Rate:            b.rate,
			HostConcurrency: s.HostConcurrency,
			Concurrency:     s.Concurrency,
			MaxBody:         int64(s.MaxBody),
		},
		HostOf: httpfetch.Host,
		Logger: logger,
	}
	e := &embedded{}
	lifecycle.Append(fx.StartStopHook(
		func() (err error) {
			e.runtime, err = local.Open(config)
			return err
		},
		func() error { return e.runtime.Close() },
	))
	return e
}

func showProgress(lifecycle fx.Lifecycle, e *embedded, b backend, out *console.Console) {
	var stop func()
	lifecycle.Append(fx.StartStopHook(
		func() { stop = progress.Show(out, e.runtime.Progress, b.rate) },
		func() { stop() },
	))
}
