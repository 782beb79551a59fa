package httpfetch

import (
	"fmt"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// maxSlowdowns bounds the hosts that have asked for a slower pace. Most have not.
const maxSlowdowns = 1 << 16

// holds reports whether a turn with this patience should come back later.
func (h *hostState) holds(now time.Time, p patience) bool {
	s := h.standing
	return s.Delay(now) > 0 && (!p.forPauses && s.Paused(now) || s.Interval() > p.forInterval)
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
func (p *Pacer) amend(host string, change func(*hostState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	h := p.host(host, now)
	if h.standing == nil {
		h.standing = new(hostpolicy.Slowdown)
		h.standing.Sent(now)
	}
	p.standings.Add(h.name, h.standing)
	change(h)
	p.advance(h, now)
}

// pause obeys a Retry-After.
func (p *Pacer) pause(host string, until time.Time) {
	p.amend(host, func(h *hostState) { h.standing.Pause(until) })
}

// setCrawlDelay obeys a robots.txt.
func (p *Pacer) setCrawlDelay(host string, delay time.Duration) {
	p.amend(host, func(h *hostState) { h.standing.SetCrawlDelay(delay) })
}

// slowDown answers a refusal that named no pause.
func (p *Pacer) slowDown(host string, retry bool) {
	p.amend(host, func(h *hostState) { h.standing.Refused(h.send.interval(), retry) })
}
