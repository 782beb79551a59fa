package local

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/core"
)

const (
	// commitInterval is how much work a crash can cost.
	commitInterval = 200 * time.Millisecond
	// sweepInterval is how often a host with a lane is woken for no other
	// reason, which renews the lane's grant and starts entries that were held.
	sweepInterval = 2 * time.Second
	// These keep a commit well inside one of Pebble's memory tables; a larger one is flushed by itself.
	maxCommitBytes, maxCommitWrites = 2 << 20, 12_000
	// firingsPerDelivery lets a long list be read first, so that a host starts with
	// all its rows and not once for each. It still starts thousands of hosts a second.
	firingsPerDelivery = 256
	// window is small, since a lane that runs low wakes its host at once.
	window = 64
)

// engine calls the core for every row, timer and wake-up of a run.
type engine struct {
	*state
	config   Config
	folder   *folder
	progress *atomic.Pointer[Progress]

	pool    *lanes.Pool
	work    signal
	wakeups *wakeups
	outbox  outbox
	totals  RunTotals

	inbox     *inbox
	spareRows []row
	reading   bool
	inputErr  error
	// behindReader is set while rows come faster than they are queued.
	behindReader bool

	// paused has the hosts that are being left alone, which are not otherwise in memory.
	paused map[string]results.HostLoad

	nextCommit, nextSweep, nextStatus time.Time
}

func newEngine(config Config, f *folder, progress *atomic.Pointer[Progress]) *engine {
	work := newSignal()
	return &engine{
		state: newState(f.db, &f.ledger), config: config, folder: f, progress: progress,
		work: work, wakeups: newWakeups(work), reading: true,
		outbox: outbox{onResult: config.OnResult}, paused: map[string]results.HostLoad{},
	}
}

func (e *engine) run(ctx context.Context, inputs []lists.Input) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := e.begin(inputs); err != nil {
		return err
	}
	bodies := spool.OnDisk(e.folder.temp())
	if e.ledger.Store == store.None {
		bodies = spool.Discarding()
	}
	e.config.Lanes.MaxWindow = window
	e.pool = lanes.NewPool(e.config.Lanes, bodies, func(err error) { stop(&faultError{"cannot download", err}) })
	defer e.close()
	if err := e.resume(ctx); err != nil {
		return err
	}
	e.inbox = startInbox(ctx, inputs, e.config.HostOf, e.work)

	err := e.loop(ctx)
	e.pool.Stop()
	if err == nil {
		err = e.end()
	}
	switch {
	case err != nil:
		return err
	case e.inputErr != nil:
		return e.inputErr
	case e.finished():
		return nil
	}
	return stopCause(ctx)
}

// end commits what has finished.
func (e *engine) end() error {
	e.now = time.Now().Round(0)
	if err := e.wakeHosts(true); err != nil {
		return err
	}
	e.ledger.Running = false
	return e.commit()
}

func (e *engine) finished() bool { return !e.reading && e.ledger.Pending == 0 }

func (e *engine) loop(ctx context.Context) error {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for ctx.Err() == nil && e.inputErr == nil {
		// Times are stored, so they are compared by the wall clock throughout.
		e.now = time.Now().Round(0)
		if err := e.step(); err != nil {
			return err
		}
		if e.commitIsDue() {
			if err := e.wakeHosts(true); err != nil {
				return err
			}
			if err := e.commit(); err != nil {
				return err
			}
			if e.finished() {
				return nil
			}
		}

		wait := time.Until(e.nextCommit)
		if !e.nextTimer.IsZero() && e.canFire() {
			wait = min(wait, time.Until(e.nextTimer))
		}
		alarm.Reset(wait)
		select {
		case <-ctx.Done():
		case <-e.work:
		case <-alarm.C:
		}
	}
	return nil
}

// step does what can be done now. Stored work comes before new rows, so that a
// resumed run downloads while it reads its list again.
func (e *engine) step() error {
	if err := e.wakeHosts(false); err != nil {
		return err
	}
	fired := 0
	more := func() bool { return e.canFire() && (!e.behindReader || fired < firingsPerDelivery) }
	err := e.eachDueHost(more, func(h *host, trigger time.Time) error {
		fired++
		return e.fire(h, core.Firing{Trigger: trigger})
	})
	if err != nil {
		return err
	}
	if e.timerIsDue() && !e.pool.HasRoom() {
		e.pool.NoteWaiting()
	}
	return e.admit()
}

func (e *engine) canFire() bool { return e.pool.HasRoom() && !e.commitIsFull() }

func (e *engine) commitIsFull() bool {
	return !e.outbox.hasRoom() || e.batch.Len() >= maxCommitBytes || int(e.batch.Count())+len(e.changed) >= maxCommitWrites
}

func (e *engine) commitIsDue() bool {
	return e.commitIsFull() || e.finished() || !time.Now().Before(e.nextCommit) ||
		e.pool.Saturated() && len(e.outbox.results) > 0
}

func (e *engine) wakeHosts(all bool) error {
	for _, h := range e.wakeups.take(all) {
		if h.lane == nil {
			continue // a late word from a lane that has been closed
		}
		if err := e.fire(h, core.Firing{}); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) fire(h *host, firing core.Firing) error {
	if h.lane == nil {
		h.lane = e.pool.Open(h.name, func(hungry bool) { e.wakeups.add(h, hungry) })
	}
	if err := e.config.Policy.TimerFired(e.ports(h), e.now, firing); err != nil {
		return err
	}
	if !e.outbox.hasRoom() {
		e.wakeups.add(h, true) // it may have results left for the next commit
	}
	return h.saveTimer()
}

func (e *engine) ports(h *host) core.Ports {
	return core.Ports{State: h, Timers: h, Output: output{&e.outbox, h}, Downloads: h.lane}
}

func (e *engine) close() {
	_ = e.closeIterators() // their errors have been seen
	e.pool.Stop()
	for _, h := range e.hosts {
		if h.lane != nil {
			h.lane.Close()
		}
	}
}
