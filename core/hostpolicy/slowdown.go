package hostpolicy

import "time"

const (
	firstSlowdown = 100 * time.Millisecond
	minSlowdown   = 2 * time.Millisecond
	// recovery is what a success leaves of a slowdown.
	recovery = 0.9
	// maxSlowdown holds while the host serves some requests, and maxLockout once
	// it has refused lockoutRefusals in a row.
	maxSlowdown     = 2 * time.Second
	maxLockout      = time.Minute
	lockoutRefusals = 8
)

// Slowdown is the pace that a host has asked for, below the one that the user
// allows. The zero Slowdown asks for nothing.
type Slowdown struct {
	// pausedUntil comes from Retry-After, and crawlDelay from robots.txt.
	pausedUntil time.Time
	crawlDelay  time.Duration
	// interval grows with each refusal that names no pause, and shrinks with each success.
	interval time.Duration
	// refusals counts those since the last success. One that named a pause only sets refusing.
	refusals int
	refusing bool
	lastSent time.Time
}

// Interval is the least time between requests.
func (s *Slowdown) Interval() time.Duration { return max(s.crawlDelay, s.interval) }

// Paused reports whether a Retry-After is in force.
func (s *Slowdown) Paused(now time.Time) bool { return s.pausedUntil.After(now) }

// Refusing reports whether the last answer was a refusal.
func (s *Slowdown) Refusing() bool { return s.refusing }

// Delay is how long after now the host may next be sent a request.
func (s *Slowdown) Delay(now time.Time) time.Duration {
	return max(s.pausedUntil.Sub(now), s.lastSent.Add(s.Interval()).Sub(now), 0)
}

// Sent notes a request.
func (s *Slowdown) Sent(now time.Time) { s.lastSent = now }

// Pause notes a Retry-After.
func (s *Slowdown) Pause(until time.Time) {
	s.refusing = true
	if until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

// SetCrawlDelay only ever raises the delay, since a host may have several origins.
func (s *Slowdown) SetCrawlDelay(delay time.Duration) { s.crawlDelay = max(s.crawlDelay, delay) }

// Refused notes a refusal that named no pause, of a host whose rate allows one
// request in usual. A retry that is refused while other URLs succeed says more
// about itself than about its host.
func (s *Slowdown) Refused(usual time.Duration, retry bool) {
	s.refusing = true
	s.refusals++
	if retry && s.refusals == 1 {
		return
	}
	limit := maxSlowdown
	if s.refusals >= lockoutRefusals {
		limit = maxLockout
	}
	current := min(max(s.Interval(), usual), limit)
	s.interval = max(s.interval, min(max(current*3/2, firstSlowdown), limit))
}

// Served notes an answer that was no refusal.
func (s *Slowdown) Served() {
	s.refusals, s.refusing = 0, false
	if s.interval = time.Duration(float64(min(s.interval, maxSlowdown)) * recovery); s.interval < minSlowdown {
		s.interval = 0
	}
}
