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
	// Ready is when the entry arrived or, if a redirect's target holds it, when
	// that pause ends.
	Ready time.Time
	// Attempts were spent before the entry was deferred.
	Attempts int
	// Paused is how long redirects' targets have held the entry in all.
	Paused time.Duration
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
}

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
