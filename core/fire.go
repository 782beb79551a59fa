package core

import "time"

// Firing is a timer that went off. The zero Firing is a wake-up: the runtime's
// own hint that downloads have moved on.
type Firing struct {
	Trigger time.Time
}

// TimerFired moves a host's batch on: it emits the results of finished
// downloads and starts further ones. It then clears the state if nothing is
// left, and arms the next timer otherwise. A stale firing does nothing.
func (p Policy) TimerFired(ports Ports, now time.Time, f Firing) error {
	if ports.State.Len() == 0 {
		return nil
	}
	batch := ports.State.Batch()
	if f.stale(batch) {
		return nil
	}
	clock := now
	// The timers' clock may run ahead of ours.
	now = later(now, f.Trigger)

	if !batch.Flushing {
		if due := p.flushTime(batch, ports.State.Len()); due.After(now) {
			return arm(ports, batch, due)
		}
		batch.Flushing = true
	}

	fl := flush{policy: p, ports: ports, batch: batch, now: now}
	if err := fl.collect(); err != nil {
		return err
	}
	if ports.State.Len() == 0 {
		ports.State.Clear()
		return nil
	}
	next, err := fl.start()
	if err != nil {
		return err
	}
	if !next.After(now) {
		next = clock
	}
	return arm(ports, fl.batch, next)
}

func (f Firing) stale(b Batch) bool {
	return !f.Trigger.IsZero() && !b.Trigger.IsZero() && !f.Trigger.Equal(b.Trigger)
}
