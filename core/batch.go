package core

import "time"

// EntryID tells the entries of a host apart. A runtime never reuses one, not
// even after the batch is cleared, so an old download cannot answer a new entry.
type EntryID uint64

// Entry is a URL that has no result yet.
type Entry struct {
	// ID is given by [State.Append].
	ID  EntryID
	URL string
	// Meta belongs to the runtime, and comes back untouched with the result.
	Meta string
	// Ready is when the entry arrived or, if it waits by itself, when that wait ends.
	Ready time.Time
	// Attempts were spent before the entry was deferred.
	Attempts int
	// Paused is how long redirects' targets have held the entry in all.
	Paused time.Duration
	// Cause and Resume are those of its last [Deferral].
	Cause  Cause
	Resume string
}

// Batch is what is stored about a host beside its queue of entries.
type Batch struct {
	Host string
	// FirstArrival and LastArrival drive the flush policy.
	FirstArrival, LastArrival time.Time
	// Flushing is set once downloads have begun. URLs that arrive later join in
	// without waiting.
	Flushing bool
	// Due is the time that the live timer was asked for, and Trigger the time
	// that it was really set to. A timer with another trigger is stale.
	Due, Trigger time.Time
	// NotBefore is the time until which the host must be left alone.
	NotBefore time.Time
	// Paused is how long the host has been paused since it last served a request.
	Paused time.Duration

	// Hold is the time until which the batch waits for a host that is [Busy] or
	// [Down], as HoldCause says.
	Hold      time.Time
	HoldCause Cause
	// Answered is when the host last answered. Outage is zero unless it has been down since.
	Answered time.Time
	Outage   Outage
}

// resumeTime is when the batch's downloads may go on.
func (b Batch) resumeTime() time.Time { return later(b.NotBefore, b.Hold) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
