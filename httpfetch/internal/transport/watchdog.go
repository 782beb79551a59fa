package transport

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

// A request stalls when its server has been silent this long. In a body it is
// longer, since a saturated link makes gaps there, and more requests would not help.
const stallBeforeHead, stallInBody = time.Second, 5 * time.Second

// moment is the time since a watchdog was made. It costs a third of a [time.Time], and a
// request needs ten.
type moment = time.Duration

const never = moment(math.MaxInt64)

// watchdog cancels a request when its attempt is out of time or its server is silent
// for too long, and tells its gate of a shorter silence. One timer does it all, for one
// request after another. Its methods belong to one goroutine.
type watchdog struct {
	config *Config
	made   time.Time
	// ctx is the caller's.
	ctx  context.Context
	gate Gate
	// The attempt has used spent, and all the time from since on.
	spent  time.Duration
	since  moment
	paused bool

	// mu guards what the timer sees.
	mu                         sync.Mutex
	timer                      *time.Timer
	firesAt, stallAt, cancelAt moment
	stalled                    bool
	cancel                     context.CancelFunc
	closes                     *conn
	expired                    atomic.Bool
	// The end of the context with that channel interrupts a request, until detach is called.
	attached <-chan struct{}
	detach   func() bool
}

func newWatchdog(config *Config) *watchdog {
	return &watchdog{config: config, made: time.Now(), firesAt: never, stallAt: never, cancelAt: never}
}

func (w *watchdog) now() moment { return time.Since(w.made) }

// watch begins a request. Its clock runs from the first wait for the server.
func (w *watchdog) watch(ctx context.Context, gate Gate, spent time.Duration) {
	w.ctx, w.gate, w.spent, w.paused = ctx, gate, spent, true
	w.expired.Store(false)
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
	// The requests of a host share their context, so it is mostly that of the last.
	if conn != nil && w.attached != w.ctx.Done() {
		w.leaveContext()
		w.attached, w.detach = w.ctx.Done(), context.AfterFunc(w.ctx, w.interrupt)
	}
}

func (w *watchdog) interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closes != nil && wait.IsClosed(w.attached) {
		w.expire()
	}
}

// expire and leaveContext need the mutex.
func (w *watchdog) expire() {
	w.expired.Store(true)
	if w.cancel != nil {
		w.cancel()
	} else {
		_ = w.closes.Close()
	}
}

func (w *watchdog) leaveContext() {
	if w.detach != nil {
		w.detach()
		w.attached, w.detach = nil, nil
	}
}

func (w *watchdog) cancelled() bool { return w.expired.Load() || w.ctx.Err() != nil }

func (w *watchdog) elapsed() time.Duration {
	if w.paused {
		return w.spent
	}
	return w.spent + w.now() - w.since
}

// allow cancels the request after limit, or sooner if the attempt runs out of time.
// It stalls after stall, unless that is zero. It reports whether it had stalled.
func (w *watchdog) allow(limit, stall time.Duration) (stalled bool) {
	now := w.now()
	if w.paused {
		w.since, w.paused = now, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelAt, w.stallAt = now+min(limit, w.config.Timeout-w.spent-(now-w.since), never-now), never
	if stall > 0 {
		w.stallAt = now + stall
	}
	w.arm(now)
	stalled, w.stalled = w.stalled, false
	return stalled
}

// arm only ever makes the timer fire earlier, so most calls leave it alone.
func (w *watchdog) arm(now moment) {
	next := min(w.cancelAt, w.stallAt)
	switch {
	case next >= w.firesAt:
		return
	case w.timer == nil:
		w.timer = time.AfterFunc(next-now, w.fire)
	default:
		w.timer.Reset(next - now)
	}
	w.firesAt = next
}

func (w *watchdog) fire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.firesAt = never
	switch now := w.now(); {
	case w.cancel == nil && w.closes == nil:
		w.leaveContext() // no request has followed
	case now >= w.cancelAt:
		w.expire()
	default:
		if now >= w.stallAt {
			w.stallAt, w.stalled = never, true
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
	if w.paused {
		return
	}
	w.spent, w.paused = w.elapsed(), true
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelAt, w.stallAt = never, never
}

// finish returns the time that the attempt has used. It leaves a timer that is soon
// due, and the context, to the next request, which would only set them again.
func (w *watchdog) finish() time.Duration {
	w.pause()
	w.cancelWith(nil, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stalled = false; w.firesAt > w.since+stallBeforeHead {
		if w.timer != nil {
			w.timer.Stop()
		}
		w.firesAt = never
		w.leaveContext()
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
