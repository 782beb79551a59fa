package flowapp

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/flowapp/internal/console"
	"github.com/urlflow/urlflow/flowapp/internal/progress"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
	"github.com/urlflow/urlflow/httpfetch"
)

func embeddedModule() fx.Option {
	return fx.Module("embedded", fx.Provide(newLanesConfig, newEmbedded))
}

func newLanesConfig(s settings.Settings, b *backends) (lanes.Config, error) {
	config, err := b.use(s)
	if err != nil {
		return config, usageError{err}
	}
	return config, nil
}

// embedded holds the output folder open between the application's start and stop.
type embedded struct{ runtime *local.Runtime }

func newEmbedded(lifecycle fx.Lifecycle, s settings.Settings, downloads lanes.Config, b *backends, o observer, out *console.Console, logger *slog.Logger) *embedded {
	e := &embedded{}
	open := func() error {
		stored, err := s.Stored()
		if err != nil {
			return err
		}
		e.runtime, err = local.Open(local.Config{
			Dir: s.Out, Store: s.Store, Fetcher: s.Fetcher, ShardSize: int64(s.ShardSize), Settings: stored,
			Naming: s.Naming(), Redo: s.RowsToRedo(), OnRedo: func(done local.Redone) { progress.TellRedone(out, s.RowsToRedo(), done) },
			Since: s.Since, Normalize: httpfetch.Normalize,
			OnStoredPause: func(host string, until time.Time) { b.pauses.note(host, until, s.MaxPause) },
			Policy:        policy(s), Lanes: downloads, HostOf: httpfetch.Host, OnResult: o.onResult, Logger: logger,
		})
		if err != nil {
			return err
		}
		if err := checkLastFetcher(s, e.runtime.LastFetcher()); err != nil {
			return errors.Join(err, e.runtime.Close())
		}
		o.metrics.Watch(e.load)
		return nil
	}
	lifecycle.Append(fx.StartStopHook(open, func() error { return e.runtime.Close() }))
	return e
}

// checkLastFetcher keeps a forgotten flag from fetching something else.
func checkLastFetcher(s settings.Settings, last string) error {
	if s.Chosen("fetcher") || last == "" || last == s.Fetcher {
		return nil
	}
	return fmt.Errorf("%w: %s was last run with --fetcher %s: pass that again, or --fetcher %s to change it",
		local.ErrOtherSettings, s.Out, last, s.Fetcher)
}

func (e *embedded) progress() local.Progress { return e.runtime.Progress() }

func (e *embedded) load() (pending int64, pausedHosts int) {
	progress := e.progress()
	return progress.Pending, progress.PausedHosts
}

func progressModule() fx.Option { return fx.Module("progress", fx.Provide(newDisplay)) }

func newDisplay(lifecycle fx.Lifecycle, e *embedded, b *backends, out *console.Console) *progress.Display {
	display := progress.NewDisplay(out, e.progress, b.pacer.Busiest)
	lifecycle.Append(fx.StartStopHook(display.Start, display.Stop))
	return display
}
