package pace

import (
	"container/list"
	"context"
	"net/netip"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Permit is one request's way through a [Pacer]: Begin, Send, End. It can be used
// again after its end. It belongs to one goroutine, but for [Permit.Stall].
//
// It holds a slot of its host and of its address from Begin to End, and a
// Concurrency slot for as much of that time as it is neither waiting nor stalled.
type Permit struct {
	Pacer     *Pacer
	Tolerance Tolerance
	// Urgent permits go ahead of others, and are never turned away for a crowd.
	Urgent bool

	host, address                        *server
	hasHostSlot, hasAddressSlot, hasSlot bool
	stalled                              bool
	step                                 step
	// began is when Begin returned.
	began            time.Time
	leftRoom, served bool

	// line and place are set while it waits in a queue.
	line  *list.List
	place *list.Element
	// verdict ends a wait: nil if the permit has passed, or a *HeldError.
	verdict chan error
}

// step is what a permit is waiting for, or was last.
type step int

const (
	toBegin step = iota
	toSend
	toResume
)

// Begin waits until the request may take or dial a connection. ip is the address
// that it is likely to reach, or invalid if none is known. Unless Begin fails, End
// must follow.
func (p *Permit) Begin(ctx context.Context, host string, ip netip.Addr) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now := p.Pacer.lock()
	defer p.Pacer.unlock()
	p.host, p.step = p.Pacer.host(host, now), toBegin
	p.host.users++
	p.bind(ip, now)

	var err error
	if a := p.address; a != nil && p.Tolerance.LeavesCrowds && !p.Urgent && !p.host.used && a.begin.waiting.len() >= a.room() {
		// Hosts that have begun stay, so that none loses its connection or its robots.txt.
		err = &HeldError{Host: p.host.name, Until: a.book(now, now, time.Time{}), Cause: core.Busy}
	} else {
		err = p.wait(ctx, now)
	}
	if err != nil {
		p.end(time.Now())
	}
	return err
}

// LeftRoom reports whether the host had another slot free when Begin returned.
func (p *Permit) LeftRoom() bool { return p.leftRoom }

// Send waits until the request may be written to its connection, which leads to ip.
func (p *Permit) Send(ctx context.Context, ip netip.Addr) error {
	now := p.Pacer.lock()
	defer p.Pacer.unlock()
	if p.address != nil && p.address.ip != ip {
		p.unbind(now)
		p.bind(ip, now)
	}
	p.step = toSend
	return p.wait(ctx, now)
}

// Stall says that the request only waits for a server that is silent. It then gives
// up its Concurrency slot, as far as the limits allow, and until it has been sent
// that of its address too. Send or Resume takes them again.
func (p *Permit) Stall() {
	pacer := p.Pacer
	now := pacer.lock()
	defer pacer.unlock()
	if !p.hasSlot || pacer.stalled >= pacer.limits.MaxStalled {
		return
	}
	p.stalled = true
	pacer.stalled++
	p.freeSlot(now)
	if p.step == toBegin && p.hasAddressSlot {
		p.freeAddressSlot()
		pacer.review(p.address, now)
	}
}

// Resume waits until a request that was stalled may go on.
func (p *Permit) Resume(ctx context.Context) error {
	now := p.Pacer.lock()
	defer p.Pacer.unlock()
	p.step = toResume
	return p.wait(ctx, now)
}

// End gives back what the permit holds. Further calls do nothing.
func (p *Permit) End() {
	now := p.Pacer.lock()
	defer p.Pacer.unlock()
	if p.host == nil {
		return
	}
	p.host.noteDuration(now.Sub(p.began))
	if p.address != nil {
		p.address.noteDuration(now.Sub(p.began))
	}
	if p.served {
		p.speedUp(now)
	}
	p.end(now)
}

// The methods below need the pacer's mutex.

func (p *Permit) end(now time.Time) {
	p.endStall()
	p.freeSlot(now)
	p.unbind(now)
	host := p.host
	p.host = nil
	if p.hasHostSlot {
		p.hasHostSlot = false
		host.active--
	}
	host.users--
	p.Pacer.review(host, now)
}

func (p *Permit) bind(ip netip.Addr, now time.Time) {
	if ip.IsValid() && p.Pacer.limits.limitsAddressOf(p.host.name) {
		p.address = p.Pacer.address(ip, now)
		p.address.users++
	}
}

func (p *Permit) unbind(now time.Time) {
	if address := p.address; address != nil {
		p.freeAddressSlot()
		p.address = nil
		address.users--
		p.Pacer.review(address, now)
	}
}

func (p *Permit) freeAddressSlot() {
	if p.hasAddressSlot {
		p.hasAddressSlot = false
		p.address.active--
	}
}

func (p *Permit) freeSlot(now time.Time) {
	if p.hasSlot {
		p.hasSlot = false
		p.Pacer.inFlight--
		p.Pacer.dispatch(now)
	}
}

func (p *Permit) endStall() {
	if p.stalled {
		p.stalled = false
		p.Pacer.stalled--
	}
}

// wait takes the permit through its step. It gives up the mutex while it sleeps.
func (p *Permit) wait(ctx context.Context, now time.Time) error {
	p.endStall()
	if passed, err := p.advance(now, false); passed || err != nil {
		return err
	}
	if p.verdict == nil {
		p.verdict = make(chan error, 1)
	}
	p.freeSlot(now)

	p.Pacer.unlock()
	select {
	case err := <-p.verdict:
		p.Pacer.mu.Lock()
		return err
	case <-ctx.Done():
		p.Pacer.mu.Lock()
	}
	if p.line == nil {
		return <-p.verdict // it came at the same moment
	}
	p.leaveQueue()
	return ctx.Err()
}

// moveOn is advance for a permit that has reached the front of a queue.
func (p *Permit) moveOn(now time.Time) {
	if passed, err := p.advance(now, true); passed || err != nil {
		p.verdict <- err
	}
}

// advance takes what the step needs, and otherwise queues for the first thing that
// is lacking. Slots are taken one by one, in the same order by all. The tokens to
// send are taken together and last, since one that was held would let requests bunch.
func (p *Permit) advance(now time.Time, waited bool) (passed bool, err error) {
	pacer, host, address := p.Pacer, p.host, p.address
	passes := func(s *server, g *gate) bool {
		if s.opens(g, now, waited) {
			return true
		}
		g.waiting.push(p)
		pacer.schedule(s, now)
		return false
	}

	if p.step != toResume {
		if err := p.held(now); err != nil {
			return false, err
		}
	}
	if !p.hasHostSlot {
		if !passes(host, &host.begin) {
			return false, nil
		}
		host.admit(now)
		p.hasHostSlot = true
	}
	if address != nil && !p.hasAddressSlot {
		if !passes(address, &address.begin) {
			return false, nil
		}
		address.admit(now)
		p.hasAddressSlot = true
	}
	if p.step == toSend && (!passes(host, &host.send) || address != nil && !passes(address, &address.send)) {
		return false, nil
	}
	if !p.hasSlot {
		if pacer.inFlight >= pacer.limits.Concurrency {
			pacer.ready.push(p)
			return false, nil
		}
		pacer.inFlight++
		p.hasSlot = true
	}

	switch p.step {
	case toBegin:
		p.began, p.leftRoom, p.served = now, host.active < host.limit, false
	case toSend:
		host.sent(now)
		if address != nil {
			address.sent(now)
		}
	}
	return true, nil
}
