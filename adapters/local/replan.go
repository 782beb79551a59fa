package local

import (
	"iter"
	"time"

	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/core"
)

// replanSlice is how many hosts one step wakes. There may be millions, and the run
// must download and heed an interrupt meanwhile.
const replanSlice = 256

// waitingHosts goes through the timers that an earlier run left for the future. It
// must be stopped.
type waitingHosts struct {
	next func() (pebblestate.Timer, error, bool)
	stop func()
}

func newWaitingHosts(db *pebblestate.DB, now time.Time) *waitingHosts {
	next, stop := iter.Pull2(db.Timers(now))
	return &waitingHosts{next, stop}
}

// replan wakes some of those hosts, since this run's policy may want them sooner.
func (e *engine) replan() error {
	for woken := 0; e.waiting != nil && !e.commitIsFull(); woken++ {
		if woken == replanSlice {
			e.work.send()
			return nil
		}
		timer, err, more := e.waiting.next()
		if !more || err != nil {
			e.endReplan()
			return err
		}
		if err := e.wakeEarly(timer); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) endReplan() {
	if e.waiting != nil {
		e.waiting.stop()
		e.waiting = nil
	}
}

func (e *engine) wakeEarly(timer pebblestate.Timer) error {
	h, err := e.host(timer.Host)
	if err != nil {
		return err
	}
	b := h.Batch()
	if !b.Trigger.Equal(timer.Trigger) {
		return nil // this run has come to it already
	}
	if b.HoldCause == core.Busy {
		b.Hold = time.Time{}
		h.SetBatch(b)
	}
	return e.fire(h, core.Firing{})
}

// unbook ends the waits that an earlier run booked for the host's URLs at a busy
// target. This run may allow a higher rate, and will book them again if not.
func (h *host) unbook() error {
	e := h.engine
	if e.lastOldID == 0 || h.Len() == 0 {
		return nil
	}
	entries, err := h.First(h.lane.Window())
	for i := 0; err == nil && i < len(entries); i++ {
		if entry := entries[i]; entry.ID <= e.lastOldID && entry.Cause == core.Busy && entry.Ready.After(e.now) {
			entry.Ready = e.now
			err = h.Requeue(entry)
		}
	}
	return err
}
