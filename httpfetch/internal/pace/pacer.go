// Package pace admits requests at the pace that their servers can bear.
package pace

import (
	"context"
	"maps"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
)

// Limits says how hard hosts may be pressed. A field that is not positive sets
// no limit.
type Limits struct {
	// Rate is the number of requests a second to one host, evenly spaced.
	Rate float64
	// HostRates overrides Rate for the hosts that it names, spelled as [Host] returns them.
	HostRates map[string]float64
	// HostConcurrency is the number of requests in flight to one host, and
	// Concurrency the number in all.
	HostConcurrency, Concurrency int
}

func (l Limits) rateOf(host string) float64 {
	rate, overridden := l.HostRates[host]
	if !overridden {
		rate = l.Rate
	}
	if rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return 0
	}
	return rate
}

// Pacer makes requests wait for their turn: in order for each host, with hosts
// taking turns when slots are short. It also keeps what hosts have asked of the
// fetchers that share it: pauses, and slower rates. Its memory is bounded. It is
// safe for concurrent use, and needs no closing.
type Pacer struct {
	mu        sync.Mutex
	limits    Limits
	hosts     map[string]*hostState
	slowdowns *lru.Cache[*hostpolicy.Slowdown]
	inFlight  int
	// ready holds the hosts that lack only a Concurrency slot.
	ready hostQueue
}

// New returns a pacer that keeps to the limits.
func New(limits Limits) *Pacer {
	p := &Pacer{hosts: make(map[string]*hostState), slowdowns: lru.New[*hostpolicy.Slowdown](maxSlowdowns, nil)}
	p.SetLimits(limits)
	return p
}

// SetLimits changes the limits, for requests that are already waiting too.
// Requests in flight run on.
func (p *Pacer) SetLimits(limits Limits) {
	limits.HostRates = maps.Clone(limits.HostRates)
	if limits.HostConcurrency <= 0 {
		limits.HostConcurrency = math.MaxInt
	}
	if limits.Concurrency <= 0 {
		limits.Concurrency = math.MaxInt
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits = limits
	now := time.Now()
	for _, h := range p.hosts {
		h.setRate(now, limits.rateOf(h.name))
		p.review(h, now)
	}
	p.dispatch(now)
}

// Acquire waits until a request may be sent to the host, which is as [Host]
// returns it. Send the request at once, and call release when it is over;
// further calls do nothing. The only error is that of ctx.
func (p *Pacer) Acquire(ctx context.Context, host string) (release func(), err error) {
	t := &Permit{Pacer: p, Tolerance: Tolerance{Pauses: true, Interval: MaxDelay}}
	if err := t.Begin(ctx, host); err != nil {
		return nil, err
	}
	if err := t.Send(ctx, func() {}); err != nil {
		t.End()
		return nil, err
	}
	return t.End, nil
}

// Rate is the requests a second that the host is allowed now, or 0 for any number.
// It is below the limits' if the host has asked for that, or keeps refusing.
func (p *Pacer) Rate(host string) float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	rate := p.limits.rateOf(host)
	if s, _ := p.slowdowns.Peek(host); s != nil && s.Interval() > 0 {
		if own := 1 / s.Interval().Seconds(); rate == 0 || own < rate {
			return own
		}
	}
	return rate
}

// The methods below need p.mu, except for wake.

func (p *Pacer) host(name string, now time.Time) *hostState {
	h := p.hosts[name]
	if h == nil {
		// The name may be a slice of a long URL.
		h = &hostState{name: strings.Clone(name)}
		h.setRate(now, p.limits.rateOf(name))
		h.slowdown, _ = p.slowdowns.Get(name)
		p.hosts[h.name] = h
	}
	return h
}

// advance lets through whoever can go after a change to the host.
func (p *Pacer) advance(h *hostState, now time.Time) {
	p.review(h, now)
	p.dispatch(now)
}

// review queues the host for a slot, sets its timer or forgets it.
func (p *Pacer) review(h *hostState, now time.Time) {
	if h.slowdown != nil {
		h.begin.waiting.turnAway(h, now)
		h.send.waiting.turnAway(h, now)
	}
	if h.queued {
		return
	}
	next, delay := h.nextGate(now, p.limits)
	switch {
	case next != nil && delay == 0:
		p.ready.push(h)
	case next != nil:
		p.wakeAfter(h, delay)
	case h.active > 0:
		// The end of a request brings the next review.
	case h.cooldown(now) > 0:
		p.wakeAfter(h, h.cooldown(now))
	default:
		if h.timer != nil {
			h.timer.Stop()
		}
		delete(p.hosts, h.name)
	}
}

// dispatch hands out the free slots.
func (p *Pacer) dispatch(now time.Time) {
	for p.inFlight < p.limits.Concurrency {
		h := p.ready.pop()
		if h == nil {
			return
		}
		if g, delay := h.nextGate(now, p.limits); g != nil && delay == 0 {
			t := g.waiting.pop()
			t.pass(g, now)
			t.verdict <- nil
		}
		p.review(h, now)
	}
}

func (p *Pacer) wakeAfter(h *hostState, delay time.Duration) {
	if h.timer == nil {
		h.timer = time.AfterFunc(delay, func() { p.wake(h) })
		return
	}
	h.timer.Reset(delay)
}

func (p *Pacer) wake(h *hostState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hosts[h.name] == h {
		p.advance(h, time.Now())
	}
}
