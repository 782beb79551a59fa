package lookup

import (
	"container/list"
	"context"
	"net/netip"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

const (
	// firstWindow look-ups may run at a time at first. Each answer for which others
	// were waiting adds half of one, so a slow name server soon gets enough.
	firstWindow = 64
	// stallAfter is when a look-up without an answer stops counting against the window.
	stallAfter = time.Second
	// A name has usualTries. While the name server is at its limit it has one more,
	// and up to maxTries if its failures were part of an overload.
	usualTries, maxTries = 2, 6
)

// query is a name on its way to an answer.
type query struct {
	host   string
	answer *answer
	// fallback has the addresses to keep if the name server fails.
	fallback []netip.Addr
	tries    int
	// failedAt is when the name server last failed for this name.
	failedAt time.Time
}

// scheduler is the part of a [Resolver] that starts look-ups. Its mutex guards it.
type scheduler struct {
	// Queries wait here, without a goroutine. Retries go first.
	fresh, retries list.List
	// open counts the look-ups under way, and active those of them that are not stalled.
	open, active int
	window       float64
	// timer is set while the throttle holds queries back.
	timer *time.Timer
}

func (r *Resolver) dispatch(now time.Time) {
	for r.fresh.Len()+r.retries.Len() > 0 && r.active < int(r.window) && r.open < r.config.MaxOpen {
		if delay := r.throttle.take(now); delay > 0 {
			if r.timer == nil {
				r.timer = r.after(delay, func() { r.timer = nil })
			}
			return
		}
		line := &r.retries
		if line.Len() == 0 {
			line = &r.fresh
		}
		q, _ := line.Remove(line.Front()).(*query)
		r.open++
		r.active++
		go r.try(q)
	}
}

// after makes a change later, and then starts what that allows.
func (r *Resolver) after(delay time.Duration, change func()) *time.Timer {
	return time.AfterFunc(delay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		change()
		r.dispatch(time.Now())
	})
}

func (r *Resolver) try(q *query) {
	// The first try is short, since a lost query is common. A later one is long
	// enough for the system's resolver to turn to its second server.
	quick := r.config.Timeout / 5
	timeout := quick
	if q.tries++; q.tries > 1 {
		timeout = r.config.Timeout - quick
	}
	began, stall := time.Now(), r.after(stallAfter, func() { r.active-- })
	addresses, err := r.ask(context.Background(), q.host, timeout)
	stalled := !stall.Stop()

	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	defer r.dispatch(now)
	r.open--
	if !stalled {
		r.active--
	}
	switch {
	case len(addresses) > 0 || isNoSuchName(err):
		if now.Sub(began) >= quick {
			q.failedAt = time.Time{} // it failed for being slow, not for the load
		}
		r.noteAnswer(q, len(addresses) > 0, now)
	case !failure.IsShortage(err):
		r.throttle.failed(now)
		r.checkServer(now)
		q.failedAt = now
		if r.deservesRetry(q, now) {
			r.after(time.Duration(q.tries)*r.config.RetryWait, func() { r.retries.PushBack(q) })
			return
		}
	}
	r.finish(q, addresses, err, now)
}

func (r *Resolver) deservesRetry(q *query, now time.Time) bool {
	return q.tries < usualTries || r.throttle.limited() && q.tries == usualTries || r.throttle.justCut(now) && q.tries < maxTries
}

func (r *Resolver) noteAnswer(q *query, exists bool, now time.Time) {
	r.lastAnswer = now
	if exists {
		r.known = q.host
	}
	if r.fresh.Len() > 0 && r.active+1 >= int(r.window) {
		r.window += 0.5
	}
	r.throttle.answered(now, q.failedAt)
	r.checkServer(now)
}

// checkServer tells a run of dead names from a name server that has stopped
// answering, by asking again for a name that is known to exist.
func (r *Resolver) checkServer(now time.Time) {
	if known := r.known; known != "" && r.throttle.suspect() {
		go func() {
			if addresses, _ := r.ask(context.Background(), known, r.config.Timeout/5); len(addresses) == 0 {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.throttle.overloaded(time.Now(), now)
			}
		}()
	}
}
