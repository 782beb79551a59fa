package flowapp

import (
	"context"
	"errors"
	"log/slog"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// newApp wires what both runtimes share to one of them.
func (p *program) newApp(s settings.Settings, runtime fx.Option) (*fx.App, error) {
	app := fx.New(
		fx.NopLogger,
		fx.Supply(s, p.console),
		fx.Provide(newLogger),
		fetchers(),
		fx.Options(p.options...),
		runtime,
	)
	if err := app.Err(); err != nil {
		return nil, dig.RootCause(err)
	}
	return app, nil
}

// runApp calls work between the application's start and its stop.
func (p *program) runApp(ctx context.Context, s settings.Settings, runtime fx.Option, work func() error) error {
	app, err := p.newApp(s, runtime)
	if err != nil {
		return err
	}
	// fx abandons a hook when its context ends, so an interrupt reaches only the work.
	uninterrupted := context.WithoutCancel(ctx)
	if err := app.Start(uninterrupted); err != nil {
		return err
	}
	workErr := work()
	stopErr := app.Stop(uninterrupted)
	if stopErr != nil && errors.Is(workErr, context.Canceled) {
		return stopErr // an interrupt must not hide it
	}
	return errors.Join(workErr, stopErr)
}

func newLogger(out *console.Console) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func policy(s settings.Settings) core.Policy {
	return core.Policy{FlushDelay: s.FlushDelay, FlushMaxWait: s.FlushMaxWait, FlushSize: s.FlushSize, MaxPause: s.MaxPause}
}
