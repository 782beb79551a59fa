package flowapp

import (
	"context"
	"errors"

	"github.com/alecthomas/kong"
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
		fx.Provide((*console.Console).Logger, newObserver),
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

// resolve works out a command's settings, and gives the console their style.
func (p *program) resolve(place settings.Place, line *kong.Context, flagged settings.Settings) (settings.Settings, error) {
	s, err := settings.Resolve(place, line, flagged)
	// A mistake is reported in the style that the flags ask for.
	p.console.SetStyle(console.Style{Quiet: s.Quiet, Verbose: s.Verbose, JSON: s.LogFormat == "json" || flagged.LogFormat == "json"})
	if err != nil {
		return s, usageError{err}
	}
	return s, nil
}

func policy(s settings.Settings) core.Policy {
	return core.Policy{FlushDelay: s.FlushDelay, FlushMaxWait: s.FlushMaxWait, FlushSize: s.FlushSize, MaxPause: s.MaxPause}
}
