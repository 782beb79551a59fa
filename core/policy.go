package core

import "time"

// Policy says when a batch is flushed and how long a host is waited for. Its
// methods are the use cases. It holds no state, so it may change between calls.
type Policy struct {
	// FlushDelay is how long after its last URL a waiting batch is due.
	FlushDelay time.Duration
	// FlushMaxWait is how long after its first URL it is due at the latest.
	FlushMaxWait time.Duration
	// FlushSize is the number of URLs that makes it due at once; zero for none.
	FlushSize int
	// MaxPause bounds a host's total pause since it last served a request, and
	// the total time for which the pauses of redirects' targets hold one entry.
	MaxPause time.Duration
}

// flushTime is when a waiting batch of size entries is due.
func (p Policy) flushTime(b Batch, size int) time.Time {
	if p.FlushSize > 0 && size >= p.FlushSize {
		return b.LastArrival
	}
	return earlier(b.LastArrival.Add(p.FlushDelay), b.FirstArrival.Add(p.FlushMaxWait))
}

// givenUp reports whether the host has been waited for long enough.
func (p Policy) givenUp(b Batch) bool {
	return b.Paused > p.MaxPause
}
