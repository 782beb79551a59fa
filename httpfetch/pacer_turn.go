package httpfetch

import (
	"container/list"
	"context"
	"time"
)

// turn is one request's way through a [Pacer]: begin, send, end. It can be used
// again after its end.
type turn struct {
	pacer    *Pacer
	patience patience
	host     *hostState
	// A turn holds a slot of its host from begin to end, and a Concurrency
	// slot for as much of that time as it is not waiting.
	hasHostSlot, hasSlot bool
	// verdict ends a wait: nil if the gate opened, or a *heldError.
	verdict chan error
	// served is set by the owner, before end, if the host answered without refusing.
	served bool
}

// begin waits until the request may take or dial a connection. Unless it fails,
// end must follow.
func (t *turn) begin(ctx context.Context, host string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p := t.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	h := p.host(host, now)
	t.host, t.served = h, false
	hasRoom := h.active < p.limits.HostConcurrency && p.inFlight < p.limits.Concurrency
	if hasRoom && h.begin.waiting.empty() && h.delay(&h.begin, now) == 0 {
		t.pass(&h.begin, now)
		return nil
	}
	return t.wait(ctx, &h.begin, now)
}

// send waits until the request may be written to its connection. It calls
// waiting, with the pacer's mutex, only if that is not at once.
func (t *turn) send(ctx context.Context, waiting func()) error {
	t.pacer.mu.Lock()
	defer t.pacer.mu.Unlock()
	now, h := time.Now(), t.host
	if t.hasSlot && h.send.waiting.empty() && h.delay(&h.send, now) == 0 {
		h.take(&h.send, now)
		return nil
	}
	waiting()
	t.freeSlot()
	return t.wait(ctx, &h.send, now)
}

func (t *turn) end() {
	t.pacer.mu.Lock()
	defer t.pacer.mu.Unlock()
	if !t.hasHostSlot {
		return
	}
	t.freeSlot()
	t.hasHostSlot = false
	t.host.active--
	if s := t.host.standing; s != nil && t.served {
		s.Served()
	}
	t.pacer.advance(t.host, time.Now())
}

// The methods below need the pacer's mutex.

// wait queues at a gate, and gives up the mutex while it sleeps.
func (t *turn) wait(ctx context.Context, g *gate, now time.Time) error {
	if t.verdict == nil {
		t.verdict = make(chan error, 1)
	}
	p := t.pacer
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

func (t *turn) pass(g *gate, now time.Time) {
	t.host.take(g, now)
	t.hasSlot = true
	t.pacer.inFlight++
	if !t.hasHostSlot {
		t.hasHostSlot = true
		t.host.active++
	}
}

func (t *turn) freeSlot() {
	if t.hasSlot {
		t.hasSlot = false
		t.pacer.inFlight--
	}
}

// turnQueue holds the turns that wait at a gate, oldest first.
type turnQueue struct{ list.List }

func (q *turnQueue) empty() bool { return q.Len() == 0 }

func (q *turnQueue) pop() *turn {
	t, _ := q.Remove(q.Front()).(*turn)
	return t
}

// turnAway ends the wait of the turns that the host's standing holds.
func (q *turnQueue) turnAway(h *hostState, now time.Time) {
	for place := q.Front(); place != nil; {
		next := place.Next()
		if t, _ := place.Value.(*turn); h.holds(now, t.patience) {
			q.Remove(place)
			t.verdict <- &heldError{h.name, now.Add(h.standing.Delay(now))}
		}
		place = next
	}
}
