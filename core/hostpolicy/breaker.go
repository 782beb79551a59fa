package hostpolicy

import "time"

const (
	// An origin is given up after this many failures with no answer between them.
	maxFailures = 8
	// givenUpFor is how long it is then left untried.
	givenUpFor = time.Minute
)

// Breaker keeps requests from an origin that does not answer. The zero Breaker is
// that of a healthy one.
type Breaker struct {
	failures int
	// since is the time of the first of the failures.
	since, givenUpUntil time.Time
}

// Check reports whether the origin is given up. After a burst of failures it asks
// for a wait, until they have gone on for patience, before the try that settles it.
func (b *Breaker) Check(now time.Time, patience time.Duration) (givenUp bool, wait time.Duration) {
	if b.failures < maxFailures {
		return false, 0
	}
	return !now.After(b.givenUpUntil), b.since.Add(patience).Sub(now)
}

// Answered notes any answer.
func (b *Breaker) Answered() { *b = Breaker{} }

// Failed notes a request that got no answer.
func (b *Breaker) Failed(now time.Time, transient bool, patience time.Duration) {
	if b.failures++; b.failures == 1 {
		b.since = now
	}
	if b.failures >= maxFailures && (!transient || now.Sub(b.since) >= patience) {
		b.givenUpUntil = now.Add(givenUpFor)
	}
}
