package pace

import (
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// hostState is all that a [Pacer] knows of a host. The pacer's mutex guards it.
//
// A request passes two gates at the same rate. The first lets it look for a
// connection. The second lets it leave once it has one, so that a slow
// handshake can neither bunch requests at the host nor hold up the next dial.
type hostState struct {
	name        string
	begin, send gate
	// active counts the permits that have begun and not ended.
	active int
	timer  *time.Timer
	// slowdown is nil for most hosts.
	slowdown *hostpolicy.Slowdown

	queued bool
	next   *hostState
}

type gate struct {
	spacing
	waiting permitQueue
}

func (h *hostState) setRate(now time.Time, perSecond float64) {
	h.begin.setRate(now, perSecond)
	h.send.setRate(now, perSecond)
}

// delay is how long after now a gate of the host opens.
func (h *hostState) delay(g *gate, now time.Time) time.Duration {
	if h.slowdown == nil {
		return g.delay(now)
	}
	return max(g.delay(now), h.slowdown.Delay(now))
}

// take records that a Permit has passed a gate.
func (h *hostState) take(g *gate, now time.Time) {
	g.take(now)
	if h.slowdown != nil && g == &h.send {
		h.slowdown.Sent(now)
	}
}

// nextGate returns the gate that opens first for a waiting Permit, and how soon.
// It returns nil if time alone opens none.
func (h *hostState) nextGate(now time.Time, limits Limits) (next *gate, delay time.Duration) {
	if !h.send.waiting.empty() {
		next, delay = &h.send, h.delay(&h.send, now)
	}
	if !h.begin.waiting.empty() && h.active < limits.HostConcurrency {
		if d := h.delay(&h.begin, now); next == nil || d < delay {
			return &h.begin, d
		}
	}
	return next, delay
}

// cooldown is how long an idle host must still be remembered.
func (h *hostState) cooldown(now time.Time) time.Duration {
	return max(h.begin.delay(now), h.send.delay(now))
}

// hostQueue links hosts through their own fields, so that it never allocates.
type hostQueue struct {
	first, last *hostState
}

func (q *hostQueue) push(h *hostState) {
	if q.first == nil {
		q.first = h
	} else {
		q.last.next = h
	}
	q.last, h.queued = h, true
}

func (q *hostQueue) pop() *hostState {
	h := q.first
	if h != nil {
		q.first, h.next, h.queued = h.next, nil, false
	}
	return h
}
