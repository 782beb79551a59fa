package pace

import (
	"fmt"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// maxSlowdowns bounds the hosts that have asked for a slower pace. Most have not.
const maxSlowdowns = 1 << 16

// holds reports whether a Permit with this Tolerance should come back later.
func (h *hostState) holds(now time.Time, p Tolerance) bool {
	s := h.slowdown
	return s.Delay(now) > 0 && (!p.Pauses && s.Paused(now) || s.Interval() > p.Interval)
}

// Tolerance says which of a host's own demands a Permit waits out.
type Tolerance struct {
	Pauses   bool
	Interval time.Duration
}

// HeldError means that a request was not sent, because its host must be left alone.
type HeldError struct {
	Host  string
	Until time.Time
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("%s must be left alone until %s", e.Host, e.Until.Format(time.RFC3339))
}

// amend changes a host's slowdown, for the permits that are waiting too.
func (p *Pacer) amend(host string, change func(*hostState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	h := p.host(host, now)
	if h.slowdown == nil {
		h.slowdown = new(hostpolicy.Slowdown)
		h.slowdown.Sent(now)
	}
	p.slowdowns.Add(h.name, h.slowdown)
	change(h)
	p.advance(h, now)
}

// Pause obeys a Retry-After.
func (p *Pacer) Pause(host string, until time.Time) {
	p.amend(host, func(h *hostState) { h.slowdown.Pause(until) })
}

// SetCrawlDelay obeys a robots.txt.
func (p *Pacer) SetCrawlDelay(host string, delay time.Duration) {
	p.amend(host, func(h *hostState) { h.slowdown.SetCrawlDelay(delay) })
}

// SlowDown answers a refusal that named no pause.
func (p *Pacer) SlowDown(host string, retry bool) {
	p.amend(host, func(h *hostState) { h.slowdown.Refused(h.send.interval(), retry) })
}
