// Package pace admits requests at the pace that their servers can bear: by host, by
// address and in all. It is the only place that limits concurrency.
package pace

import (
	"context"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
)

// maxSlowdowns bounds the hosts, and the addresses, that have asked for a slower
// pace. Most have not.
const maxSlowdowns = 1 << 16

// Pacer hands out permits. Its memory is bounded. It is safe for concurrent use,
// and needs no closing.
type Pacer struct {
	mu        sync.Mutex
	limits    Limits
	hosts     map[string]*server
	addresses map[netip.Addr]*server
	// A slowdown outlives its server's state.
	hostSlowdowns    *lru.Cache[*hostpolicy.Slowdown]
	addressSlowdowns *lru.Cache[*hostpolicy.AddressSlowdown]

	// inFlight counts the Concurrency slots that are held, and stalled the requests
	// that have given theirs up.
	inFlight, stalled int
	// ready holds the permits that lack only a Concurrency slot.
	ready  queue
	alarms alarms

	bandwidth Bandwidth
}

// New returns a pacer that keeps to the limits.
func New(limits Limits) *Pacer {
	p := &Pacer{
		limits: limits.normalised(), hosts: map[string]*server{}, addresses: map[netip.Addr]*server{},
		hostSlowdowns:    lru.New[*hostpolicy.Slowdown](maxSlowdowns, nil),
		addressSlowdowns: lru.New[*hostpolicy.AddressSlowdown](maxSlowdowns, nil),
	}
	p.bandwidth.set(limits.BytesPerSecond)
	return p
}

// SetLimits changes the limits, for requests that are already waiting too.
func (p *Pacer) SetLimits(limits Limits) {
	now := p.lock()
	defer p.unlock()
	p.limits = limits.normalised()
	p.bandwidth.set(limits.BytesPerSecond)
	p.eachServer(func(s *server) { s.setLimits(now, &p.limits) })
	p.dispatch(now)
	p.eachServer(func(s *server) { p.review(s, now) })
}

// Acquire waits out all that a host asks for, and returns once a request may be sent.
func (p *Pacer) Acquire(ctx context.Context, host string) (release func(), err error) {
	permit := &Permit{Pacer: p, Tolerance: Tolerance{Pauses: true, Interval: MaxDelay}}
	if err := permit.Begin(ctx, host, netip.Addr{}); err != nil {
		return nil, err
	}
	if err := permit.Send(ctx, netip.Addr{}); err != nil {
		permit.End()
		return nil, err
	}
	return permit.End, nil
}

// Rate is the requests a second that the host is allowed now, or 0 for any number.
func (p *Pacer) Rate(host string) float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	rate := p.limits.rateOf(host)
	if s, _ := p.hostSlowdowns.Peek(host); s != nil && s.Interval() > 0 {
		if own := 1 / s.Interval().Seconds(); rate == 0 || own < rate {
			return own
		}
	}
	return rate
}

// Crowded reports whether requests are waiting for nothing but a Concurrency slot.
func (p *Pacer) Crowded() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ready.len() > 0
}

// The methods below need p.mu.

func (p *Pacer) eachServer(visit func(*server)) {
	for _, s := range p.hosts {
		visit(s)
	}
	for _, s := range p.addresses {
		visit(s)
	}
}

// host returns a host's state. A review must follow, unless it gains a user.
func (p *Pacer) host(name string, now time.Time) *server {
	s := p.hosts[name]
	if s == nil {
		// The name may be a slice of a long URL.
		s = &server{name: strings.Clone(name)}
		s.setLimits(now, &p.limits)
		s.hostSlowdown, _ = p.hostSlowdowns.Get(name)
		p.hosts[s.name] = s
	}
	return s
}

func (p *Pacer) address(ip netip.Addr, now time.Time) *server {
	s := p.addresses[ip]
	if s == nil {
		s = &server{ip: ip}
		s.setLimits(now, &p.limits)
		if p.addressSlowdowns.Len() > 0 {
			s.addressSlowdown, _ = p.addressSlowdowns.Get(ip.String())
		}
		p.addresses[ip] = s
	}
	return s
}

// dispatch hands out the free Concurrency slots.
func (p *Pacer) dispatch(now time.Time) {
	for p.inFlight < p.limits.Concurrency && p.ready.len() > 0 {
		p.ready.pop().moveOn(now)
	}
}

// review lets through whoever can pass a server's gates, and then sets its alarm
// or forgets it.
func (p *Pacer) review(s *server, now time.Time) {
	if s.hostSlowdown != nil {
		turnAway(s, now)
	}
	for _, g := range []*gate{&s.send, &s.begin} {
		for g.waiting.len() > 0 && s.opens(g, now, true) {
			g.waiting.pop().moveOn(now)
		}
	}
	if s.users > 0 || s.cooldown(now) > 0 {
		p.schedule(s, now)
		return
	}
	p.alarms.set(s, time.Time{})
	if s.ip.IsValid() {
		delete(p.addresses, s.ip)
	} else {
		delete(p.hosts, s.name)
	}
}

// schedule sets a server's alarm for the next thing that time alone brings about.
func (p *Pacer) schedule(s *server, now time.Time) {
	delay := time.Duration(-1)
	if s.users == 0 {
		delay = s.cooldown(now)
	}
	for _, g := range []*gate{&s.send, &s.begin} {
		if g.waiting.len() > 0 && !s.full(g) {
			if d := s.delay(g, now); delay < 0 || d < delay {
				delay = d
			}
		}
	}
	if delay >= 0 {
		p.alarms.set(s, now.Add(delay))
	}
}
