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

// graph wires what every command shares to the parts of one.
//
// Modules only provide. The command asks for what it needs last, outside them, so
// that the hooks of the program's own options start before ours and stop after them.
func (p *program) graph(s settings.Settings, command fx.Option) fx.Option {
	return fx.Options(
		fx.NopLogger,
		fx.Module("settings", fx.Supply(s)),
		fx.Module("console", fx.Supply(p.console), fx.Provide((*console.Console).Logger)),
		observerModule(),
		fetchersModule(),
		fx.Options(p.options...),
		command,
	)
}

func (p *program) newApp(s settings.Settings, command fx.Option) (*fx.App, error) {
	app := fx.New(p.graph(s, command))
	if err := app.Err(); err != nil {
		return nil, dig.RootCause(err)
	}
	return app, nil
}

// runApp calls work between the application's start and its stop.
func (p *program) runApp(ctx context.Context, s settings.Settings, command fx.Option, work func() error) error {
	app, err := p.newApp(s, command)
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
	if p.stdLog != nil {
		p.console.Adopt(p.stdLog)
	}
	if err != nil {
		return s, usageError{err}
	}
	return s, nil
}

func policy(s settings.Settings) core.Policy {
	return core.Policy{FlushDelay: s.FlushDelay, FlushMaxWait: s.FlushMaxWait, FlushSize: s.FlushSize, MaxPause: s.MaxPause}
}
