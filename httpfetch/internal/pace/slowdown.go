package pace

import (
	"fmt"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

// Tolerance says which waits a permit sits out. Any other ends it with a [HeldError].
type Tolerance struct {
	// Pauses are those of Retry-After.
	Pauses bool
	// Interval is the longest time between requests that a host may ask for.
	Interval time.Duration
	// LeavesCrowds is set if it had rather come back than join a long queue at its address.
	LeavesCrowds bool
}

// HeldError means that a request was not sent, and should come back later.
type HeldError core.Deferral

func (e *HeldError) Error() string {
	return fmt.Sprintf("%s must be waited for until %s", e.Host, e.Until.Format(time.RFC3339))
}

// held fails if the host asks for more than the permit tolerates.
func (p *Permit) held(now time.Time) error {
	s := p.host.hostSlowdown
	if s == nil || s.Delay(now) == 0 || (p.Tolerance.Pauses || !s.Paused(now)) && s.Interval() <= p.Tolerance.Interval {
		return nil
	}
	return &HeldError{Host: p.host.name, Until: now.Add(s.Delay(now)), Cause: core.Pause}
}

// turnAway ends the wait of the permits that a host holds.
func turnAway(host *server, now time.Time) {
	for _, g := range []*gate{&host.begin, &host.send} {
		g.waiting.each(func(p *Permit) {
			if err := p.held(now); err != nil {
				p.leaveQueue()
				p.verdict <- err
			}
		})
	}
}

// Served notes an answer that was no refusal.
func (p *Permit) Served() { p.served = true }

// speedUp needs the pacer's mutex.
func (p *Permit) speedUp(now time.Time) {
	if s := p.host.hostSlowdown; s != nil {
		s.Served()
	}
	if a := p.address; a != nil && a.addressSlowdown != nil {
		a.addressSlowdown.Answered(now, p.host.name, false, a.send.interval())
	}
}

// Refused notes an answer that asks us to come less often. until is the end of the pause that it names, or zero.
func (p *Permit) Refused(until time.Time, retry bool) {
	pacer := p.Pacer
	now := pacer.lock()
	defer pacer.unlock()
	slowdown := pacer.slowdownOf(p.host, now)
	again := slowdown.Refusing()
	if until.IsZero() {
		slowdown.Refused(p.host.send.interval(), retry)
	} else {
		slowdown.Pause(until)
	}
	pacer.review(p.host, now)

	if a := p.address; a != nil && !again {
		if a.addressSlowdown == nil {
			a.addressSlowdown = new(hostpolicy.AddressSlowdown)
		}
		pacer.addressSlowdowns.Add(a.ip.String(), a.addressSlowdown)
		a.addressSlowdown.Answered(now, p.host.name, true, a.send.interval())
	}
}

// SetCrawlDelay obeys a robots.txt.
func (p *Pacer) SetCrawlDelay(host string, delay time.Duration) {
	now := p.lock()
	defer p.unlock()
	s := p.host(host, now)
	p.slowdownOf(s, now).SetCrawlDelay(delay)
	p.review(s, now)
}

func (p *Pacer) slowdownOf(host *server, now time.Time) *hostpolicy.Slowdown {
	if host.hostSlowdown == nil {
		host.hostSlowdown = new(hostpolicy.Slowdown)
		host.hostSlowdown.Sent(now)
	}
	p.hostSlowdowns.Add(host.name, host.hostSlowdown)
	return host.hostSlowdown
}
