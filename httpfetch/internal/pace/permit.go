package pace

import (
	"container/list"
	"context"
	"time"
)

// Permit is one request's way through a [Pacer]: begin, send, end. It can be used
// again after its end.
type Permit struct {
	Pacer     *Pacer
	Tolerance Tolerance
	host      *hostState
	// A Permit holds a slot of its host from begin to end, and a Concurrency
	// slot for as much of that time as it is not waiting.
	hasHostSlot, hasSlot bool
	// verdict ends a wait: nil if the gate opened, or a *HeldError.
	verdict chan error
	// Served is set by the owner, before end, if the host answered without refusing.
	Served bool
}

// Begin waits until the request may take or dial a connection. Unless it fails,
// end must follow.
func (t *Permit) Begin(ctx context.Context, host string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p := t.Pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	h := p.host(host, now)
	t.host, t.Served = h, false
	hasRoom := h.active < p.limits.HostConcurrency && p.inFlight < p.limits.Concurrency
	if hasRoom && h.begin.waiting.empty() && h.delay(&h.begin, now) == 0 {
		t.pass(&h.begin, now)
		return nil
	}
	return t.wait(ctx, &h.begin, now)
}

// Send waits until the request may be written to its connection. It calls
// waiting, with the pacer's mutex, only if that is not at once.
func (t *Permit) Send(ctx context.Context, waiting func()) error {
	t.Pacer.mu.Lock()
	defer t.Pacer.mu.Unlock()
	now, h := time.Now(), t.host
	if t.hasSlot && h.send.waiting.empty() && h.delay(&h.send, now) == 0 {
		h.take(&h.send, now)
		return nil
	}
	waiting()
	t.freeSlot()
	return t.wait(ctx, &h.send, now)
}

// End gives back what the permit holds.
func (t *Permit) End() {
	t.Pacer.mu.Lock()
	defer t.Pacer.mu.Unlock()
	if !t.hasHostSlot {
		return
	}
	t.freeSlot()
	t.hasHostSlot = false
	t.host.active--
	if s := t.host.slowdown; s != nil && t.Served {
		s.Served()
	}
	t.Pacer.advance(t.host, time.Now())
}

// The methods below need the pacer's mutex.

// wait queues at a gate, and gives up the mutex while it sleeps.
func (t *Permit) wait(ctx context.Context, g *gate, now time.Time) error {
	if t.verdict == nil {
		t.verdict = make(chan error, 1)
	}
	p := t.Pacer
	place := g.waiting.PushBack(t)
	p.advance(t.host, now)

	p.mu.Unlock()
	select {
	case err := <-t.verdict:
		p.mu.Lock()
		return err
	case <-ctx.Done():
		p.mu.Lock()
	}
	if len(t.verdict) > 0 {
		return <-t.verdict // it came at the same moment
	}
	g.waiting.Remove(place)
	p.advance(t.host, time.Now())
	return ctx.Err()
}

func (t *Permit) pass(g *gate, now time.Time) {
	t.host.take(g, now)
	t.hasSlot = true
	t.Pacer.inFlight++
	if !t.hasHostSlot {
		t.hasHostSlot = true
		t.host.active++
	}
}

func (t *Permit) freeSlot() {
	if t.hasSlot {
		t.hasSlot = false
		t.Pacer.inFlight--
	}
}

// permitQueue holds the permits that wait at a gate, oldest first.
type permitQueue struct{ list.List }

func (q *permitQueue) empty() bool { return q.Len() == 0 }

func (q *permitQueue) pop() *Permit {
	t, _ := q.Remove(q.Front()).(*Permit)
	return t
}

// turnAway ends the wait of the permits that the host's slowdown holds.
func (q *permitQueue) turnAway(h *hostState, now time.Time) {
	for place := q.Front(); place != nil; {
		next := place.Next()
		if t, _ := place.Value.(*Permit); h.holds(now, t.Tolerance) {
			q.Remove(place)
			t.verdict <- &HeldError{h.name, now.Add(h.slowdown.Delay(now))}
		}
		place = next
	}
}
