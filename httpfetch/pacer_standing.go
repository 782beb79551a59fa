package httpfetch

import (
	"fmt"
	"time"
)

// A host that refuses without saying for how long is given a slowdown: a least
// time between requests, which grows with each refusal and shrinks with each success.
const (
	firstSlowdown = 100 * time.Millisecond
	minSlowdown   = 2 * time.Millisecond
	recovery      = 0.9
	// maxSlowdown holds while the host serves some requests, and maxLockout once
	// it has refused lockoutRefusals in a row.
	maxSlowdown     = 2 * time.Second
	maxLockout      = time.Minute
	lockoutRefusals = 8
)

// maxStandings bounds the hosts that have a standing.
const maxStandings = 1 << 16

// standing is what a host has told us about its pace. Most have none. It outlives
// the host's state, and the pacer's mutex guards it.
type standing struct {
	// pausedUntil comes from Retry-After.
	pausedUntil          time.Time
	crawlDelay, slowdown time.Duration
	// refusals counts those since the last success.
	refusals int
	lastSent time.Time
}

func (s *standing) interval() time.Duration { return max(s.crawlDelay, s.slowdown) }

// delay is how long after now the host may next be sent a request.
func (s *standing) delay(now time.Time) time.Duration {
	if s == nil {
		return 0
	}
	return max(s.pausedUntil.Sub(now), s.lastSent.Add(s.interval()).Sub(now), 0)
}

// holds reports whether a turn with this patience should come back later.
func (s *standing) holds(now time.Time, p patience) bool {
	return s.delay(now) > 0 && (!p.forPauses && s.pausedUntil.After(now) || s.interval() > p.forInterval)
}

// patience says which of a host's own demands a turn waits out.
type patience struct {
	forPauses   bool
	forInterval time.Duration
}

// heldError means that a request was not sent, because its host must be left alone.
type heldError struct {
	host  string
	until time.Time
}

func (e *heldError) Error() string {
	return fmt.Sprintf("%s must be left alone until %s", e.host, e.until.Format(time.RFC3339))
}

// amend changes a host's standing, for the turns that are waiting too.
func (p *Pacer) amend(host string, change func(h *hostState, s *standing, now time.Time)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	h := p.host(host, now)
	if h.standing == nil {
		h.standing = &standing{lastSent: now}
	}
	p.standings.Add(h.name, h.standing)
	change(h, h.standing, now)
	p.advance(h, now)
}

func (p *Pacer) pause(host string, until time.Time) {
	p.amend(host, func(_ *hostState, s *standing, _ time.Time) {
		if until.After(s.pausedUntil) {
			s.pausedUntil = until
		}
	})
}

// setCrawlDelay only ever raises the delay, since a host may have several origins.
func (p *Pacer) setCrawlDelay(host string, delay time.Duration) {
	p.amend(host, func(_ *hostState, s *standing, _ time.Time) { s.crawlDelay = max(s.crawlDelay, delay) })
}

// slowDown answers a refusal that named no pause. A URL that is refused again
// while others succeed says more about itself than about its host.
func (p *Pacer) slowDown(host string, repeated bool) {
	p.amend(host, func(h *hostState, s *standing, _ time.Time) {
		if s.refusals++; repeated && s.refusals == 1 {
			return
		}
		limit := maxSlowdown
		if s.refusals >= lockoutRefusals {
			limit = maxLockout
		}
		current := max(s.interval(), h.send.interval())
		s.slowdown = max(s.slowdown, min(max(current*3/2, firstSlowdown), limit))
	})
}

// served notes an answer that was no refusal.
func (s *standing) served() {
	s.refusals = 0
	if s.slowdown = time.Duration(float64(min(s.slowdown, maxSlowdown)) * recovery); s.slowdown < minSlowdown {
		s.slowdown = 0
	}
}
