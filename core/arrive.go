package core

import (
	"errors"
	"fmt"
	"time"
)

// MaxURLBytes is the length of the longest URL that is queued.
const MaxURLBytes = 64 << 10

// Arrival is a URL that a runtime has received for a host.
type Arrival struct {
	Host string
	URL  string
	// Meta becomes [Entry.Meta].
	Meta string
}

// URLArrived adds a URL to its host's batch, and arms a timer if the batch has
// none or is now due earlier. A URL that cannot be queued gets its result at once.
func (p Policy) URLArrived(ports Ports, now time.Time, a Arrival) error {
	if err := enqueue(ports, now, a); err != nil {
		return err
	}
	size := ports.State.Len()
	if size == 0 {
		return nil
	}
	batch := ports.State.Batch()
	due := now
	switch {
	case !batch.Flushing:
		due = p.flushTime(batch, size)
	case !p.givenUp(batch):
		due = later(now, batch.resumeTime())
	}
	if !batch.Trigger.IsZero() && !later(due, now).Before(batch.Due) {
		return nil
	}
	return arm(ports, batch, later(due, now))
}

func enqueue(ports Ports, now time.Time, a Arrival) error {
	batch := ports.State.Batch()
	// A clock that steps back must not reorder the queue.
	entry := Entry{URL: a.URL, Meta: a.Meta, Ready: later(now, batch.LastArrival)}
	switch {
	case a.URL == "":
		return ports.Output.Emit(entry, Result{Outcome: InvalidURL, Error: "the URL is empty"})
	case len(a.URL) > MaxURLBytes:
		reason := fmt.Sprintf("the URL has %d bytes, and the limit is %d", len(a.URL), MaxURLBytes)
		return ports.Output.Emit(entry, Result{Outcome: InvalidURL, Error: reason})
	}

	if ports.State.Len() == 0 {
		batch = Batch{Host: a.Host, FirstArrival: now}
	}
	switch err := ports.State.Append(entry); {
	case errors.Is(err, ErrBacklogFull):
		return ports.Output.Emit(entry, Result{Outcome: BacklogFull, Error: err.Error()})
	case err != nil:
		return err
	}
	batch.LastArrival = entry.Ready
	ports.State.SetBatch(batch)
	return nil
}

// arm sets the batch's one live timer, and stores the batch.
func arm(ports Ports, batch Batch, due time.Time) error {
	trigger, err := ports.Timers.Arm(due)
	if err != nil {
		return err
	}
	batch.Due, batch.Trigger = due, trigger
	ports.State.SetBatch(batch)
	return nil
}
