package transport

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// A request stalls when its server has been silent this long. In a body it is
// longer, since a saturated link makes gaps there, and more requests would not help.
const stallBeforeHead, stallInBody = time.Second, 5 * time.Second

// watchdog cancels a request when its attempt is out of time or its server is silent
// for too long, and tells its gate of a shorter silence. One timer does it all. Its
// methods belong to one goroutine.
type watchdog struct {
	// ctx is the caller's.
	ctx    context.Context
	config *Config
	gate   Gate
	// The attempt has used spent, and all the time from since on.
	spent  time.Duration
	since  time.Time
	paused bool

	// mu guards what the timer sees. A zero time is never.
	mu                         sync.Mutex
	timer                      *time.Timer
	firesAt, stallAt, cancelAt time.Time
	stalled                    bool
	cancel                     context.CancelFunc
	closes                     *conn
	expired                    atomic.Bool
}

func (w *watchdog) watch(ctx context.Context, config *Config, gate Gate, spent time.Duration) {
	w.ctx, w.config, w.gate, w.spent, w.since = ctx, config, gate, spent, time.Now()
}

// cancellable returns a context that the watchdog ends.
func (w *watchdog) cancellable() context.Context {
	ctx, cancel := context.WithCancel(w.ctx)
	w.cancelWith(cancel, nil)
	return ctx
}

// cancelWith says how the watchdog cancels from now on: by a function, or by closing
// a connection. That costs less than a context, if no other request shares it.
func (w *watchdog) cancelWith(cancel context.CancelFunc, conn *conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
	w.cancel, w.closes = cancel, conn
}

func (w *watchdog) cancelled() bool { return w.expired.Load() || w.ctx.Err() != nil }

func (w *watchdog) elapsed() time.Duration {
	if w.paused {
		return w.spent
	}
	return w.spent + time.Since(w.since)
}

// allow cancels the request after limit, or sooner if the attempt runs out of time.
// It stalls after stall, unless that is zero. It reports whether it had stalled.
func (w *watchdog) allow(limit, stall time.Duration) (stalled bool) {
	now := time.Now()
	if w.paused {
		w.since, w.paused = now, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelAt, w.stallAt = now.Add(min(limit, w.config.Timeout-w.spent-now.Sub(w.since))), time.Time{}
	if stall > 0 {
		w.stallAt = now.Add(stall)
	}
	w.arm(now)
	stalled, w.stalled = w.stalled, false
	return stalled
}

// arm only ever moves the timer forward, so most calls leave it alone.
func (w *watchdog) arm(now time.Time) {
	next := w.cancelAt
	if !w.stallAt.IsZero() && w.stallAt.Before(next) {
		next = w.stallAt
	}
	switch {
	case !w.firesAt.IsZero() && !next.Before(w.firesAt):
		return
	case w.timer == nil:
		w.timer = time.AfterFunc(next.Sub(now), w.fire)
	default:
		w.timer.Reset(next.Sub(now))
	}
	w.firesAt = next
}

func (w *watchdog) fire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.firesAt = time.Time{}
	switch now := time.Now(); {
	case w.cancelAt.IsZero():
	case !now.Before(w.cancelAt):
		w.expired.Store(true)
		if w.cancel != nil {
			w.cancel()
		} else {
			_ = w.closes.Close()
		}
	default:
		if !w.stallAt.IsZero() && !now.Before(w.stallAt) {
			w.stallAt, w.stalled = time.Time{}, true
			w.gate.Stall()
		}
		w.arm(now)
	}
}

// expectConnection begins the wait for a connection, which has limits of its own.
func (w *watchdog) expectConnection() { w.allow(w.config.Timeout, stallBeforeHead) }

// expectHead and expectBody begin a wait for the server.
func (w *watchdog) expectHead() { w.allow(w.config.IdleTimeout, stallBeforeHead) }

func (w *watchdog) expectBody(mayStall bool) {
	var stall time.Duration
	if mayStall {
		stall = stallInBody
	}
	w.allow(w.config.IdleTimeout, stall)
}

// gotData ends it, so that a slow sink is not taken for a silent server. A request
// that had stalled waits for its gate, and fails only if it is cancelled.
func (w *watchdog) gotData() error {
	if !w.allow(w.config.Timeout, 0) {
		return nil
	}
	w.pause()
	defer w.allow(w.config.Timeout, 0)
	return w.gate.Resume(w.ctx)
}

// pause stops the attempt's clock until the next wait for the server.
func (w *watchdog) pause() {
	w.spent, w.paused = w.elapsed(), true
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelAt = time.Time{}
}

// finish returns the time that the attempt has used.
func (w *watchdog) finish() time.Duration {
	w.pause()
	w.cancelWith(nil, nil)
	if w.timer != nil {
		w.timer.Stop()
	}
	return w.spent
}

// blameAt returns a timeout if the request was cancelled, and err otherwise. The
// caller can tell whether that was its own doing.
func (w *watchdog) blameAt(stage failure.Stage, err error) error {
	switch {
	case !w.cancelled():
		return err
	case w.elapsed() >= w.config.Timeout:
		return failure.Transient(core.Timeout, "the download took more than %s", w.config.Timeout).At(stage)
	default:
		return failure.Transient(core.Timeout, "the server was silent for %s", w.config.IdleTimeout).At(stage)
	}
}
