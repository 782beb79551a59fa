package hostpolicy

import "time"

const maxBackoff = 30 * time.Second

// Backoff is the wait after a URL's failed attempts. It is first after one attempt,
// and doubles with each further one up to 30 s. jitter, from 0 to 1, adds up to half.
func Backoff(first time.Duration, attempts int, jitter float64) time.Duration {
	wait := first
	for ; attempts > 1 && wait < maxBackoff; attempts-- {
		wait = min(2*wait, maxBackoff)
	}
	return wait + time.Duration(jitter*float64(wait/2))
}
