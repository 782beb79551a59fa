package httpfetch

import (
	"context"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

// unqueuedDelays stands in for the MaxPause of a queue, unless MaxWait is longer.
const unqueuedDelays = time.Minute

// awaitHop waits for as long as the redirect to the present hop has asked (RFC 9110,
// section 10.2.3). A long wait is a deferral if the hop can be stored. Any other is sat
// out here, since a chain that began again would only be asked to wait again.
func (d *download) awaitHop(ctx context.Context) error {
	if d.due.IsZero() {
		return nil
	}
	delay, short := time.Until(d.due), d.fetcher.config.MaxWait
	limit := max(unqueuedDelays, short)
	if d.queue != nil {
		limit = d.queue.MaxPause
	}
	switch {
	case delay <= 0:
		return nil
	case delay > min(short, limit) && d.canLeave():
		return d.heldByDelay()
	case delay > limit-d.delayed:
		failed := failure.Permanent(core.Throttled, "the redirects asked for a wait of more than %s", limit)
		failed.Transient = d.forRobots // or it would count as absent, and allow everything
		return failed
	}
	d.delayed += delay
	d.admitted(true)
	return wait.For(ctx, delay)
}

// heldByDelay is a pause, which the runtime bounds. It names an origin, which is no
// batch's host, so that only this URL waits. For a robots.txt they all have to.
func (d *download) heldByDelay() *pace.HeldError {
	held := &pace.HeldError{Host: d.at.Origin(), Until: d.due, Cause: core.Pause}
	if d.forRobots {
		held.Host = d.start.Host
	}
	return held
}
