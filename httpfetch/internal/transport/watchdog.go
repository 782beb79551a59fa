package transport

import (
	"context"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// watchdog cancels a request when its attempt is out of time or its server is
// silent, with one timer for both. It belongs to one goroutine.
type watchdog struct {
	// ctx ends with caller, or when the watchdog cancels it.
	caller, ctx context.Context
	cancel      context.CancelFunc
	config      *Config
	timer       *time.Timer
	// The attempt has used spent, and all the time from since on.
	spent  time.Duration
	since  time.Time
	paused bool
}

func (w *watchdog) watch(ctx context.Context, config *Config, spent time.Duration) {
	w.caller = ctx
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.config, w.spent, w.since = config, spent, time.Now()
	w.timer = time.AfterFunc(config.Timeout-spent, w.cancel)
}

func (w *watchdog) elapsed() time.Duration {
	return w.spent + time.Since(w.since)
}

// allow cancels the request after d, or sooner if the attempt runs out of time.
func (w *watchdog) allow(d time.Duration) {
	w.timer.Reset(min(d, w.config.Timeout-w.elapsed()))
}

// expectData begins a wait for the server.
func (w *watchdog) expectData() { w.allow(w.config.IdleTimeout) }

// gotData ends it, so that a slow sink is not taken for a silent server.
func (w *watchdog) gotData() { w.allow(w.config.Timeout) }

// pause stops the attempt's clock until resume.
func (w *watchdog) pause() {
	w.timer.Stop()
	w.spent, w.paused = w.elapsed(), true
}

// resume begins the wait for an answer, whether or not the clock was stopped.
func (w *watchdog) resume() {
	if w.paused {
		w.since, w.paused = time.Now(), false
	}
	w.expectData()
}

// finish returns the time that the attempt has used.
func (w *watchdog) finish() time.Duration {
	w.timer.Stop()
	w.cancel()
	return w.elapsed()
}

// blameAt returns a timeout if the request was cancelled, and err otherwise. A
// cancellation by the caller is told apart by the caller itself.
func (w *watchdog) blameAt(stage failure.Stage, err error) error {
	switch {
	case w.ctx.Err() == nil:
		return err
	case w.elapsed() >= w.config.Timeout:
		return failure.Transient(core.Timeout, "the download took more than %s", w.config.Timeout).At(stage)
	default:
		return failure.Transient(core.Timeout, "the server was silent for %s", w.config.IdleTimeout).At(stage)
	}
}
