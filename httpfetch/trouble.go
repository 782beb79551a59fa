package httpfetch

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// checkOrigin fails unless the breaker of the present hop lets a request through,
// and reports whether that is a probe. Without a queue, it sleeps until it does.
func (d *download) checkOrigin(ctx context.Context) (probe bool, err error) {
	for {
		switch h := d.fetcher.origins.health(d.at); {
		case h.Action == hostpolicy.GiveUp:
			return false, givenUp(h.last)
		case h.Action != hostpolicy.Wait && (h.Action != hostpolicy.Rest || d.queue == nil):
			return h.Action == hostpolicy.Probe, nil
		case d.queue != nil:
			return false, d.heldBy(h)
		default:
			if err := wait.For(ctx, time.Until(h.Until)); err != nil {
				return false, err
			}
		}
	}
}

// givenUp is the failure of a URL that is not tried.
func givenUp(last *failure.Error) error {
	if last.Outcome != core.RobotsUnreachable && (last.Transient || last.Stage == failure.Unanswered) {
		return failure.Permanent(core.HostDown, "not tried, as the host keeps failing: %s", last.Reason).At(failure.Untried)
	}
	// A bad certificate, say, tells the user more than "down" would.
	return failure.Permanent(last.Outcome, "%s", last.Reason).At(failure.Untried)
}

// heldBy is the deferral for an origin that is to be waited for.
func (d *download) heldBy(h health) *pace.HeldError {
	held := &pace.HeldError{Host: d.at.Host, Until: h.Until, Cause: core.Busy}
	var latest time.Time
	if h.Action == hostpolicy.Wait {
		held.Cause, held.Outage, latest = core.Down, h.outage, h.outage.Deadline
		if h.Until.After(latest) {
			latest = h.Until
		}
	}
	if d.at.Host != d.home {
		held.Until = d.fetcher.pacer.Book(d.at.Host, h.Until, latest)
	}
	return held
}

// joinCrowd takes a place among the URLs that wait in memory for a redirect's target,
// or fails with a deferral. A target that may be dead books no turn beyond its patience,
// or its URLs would go on waiting after it was given up.
func (d *download) joinCrowd(ctx context.Context) (leave func(), err error) {
	if _, err := d.checkOrigin(ctx); err != nil {
		return nil, err
	}
	var latest time.Time
	if d.lastAnswer(d.at).IsZero() {
		latest = time.Now().Add(max(d.terms(d.at).Patience, d.fetcher.config.RetryWait))
	}
	return d.fetcher.pacer.Visit(d.at.Host, latest)
}

// lastAnswer is when an origin, or else the URL's own host, last answered.
func (d *download) lastAnswer(to weburl.Target) time.Time {
	at := d.fetcher.origins.lastAnswer(to)
	if to.Host == d.home && d.queue.Answered.After(at) {
		return d.queue.Answered
	}
	return at
}

// terms says how long an origin is borne with.
func (d *download) terms(to weburl.Target) hostpolicy.Terms {
	f := d.fetcher
	if d.queue == nil {
		return hostpolicy.Brief(f.config.RetryWait)
	}
	backlog := f.pacer.Backlog(to.Host)
	if rate := f.pacer.Rate(to.Host); to.Host == d.home && rate > 0 {
		backlog = time.Duration(min(float64(d.queue.Backlog)/rate, pace.MaxDelay.Seconds()) * float64(time.Second))
	}
	return hostpolicy.Patient(!d.lastAnswer(to).IsZero(), backlog, d.queue.MaxPause, f.config.RetryWait)
}

// untried reports whether this is the URL's first attempt.
func (d *download) untried() bool { return d.result.Attempts <= 1 && d.note.FailedAt == 0 }

// noteAnswer tells the breaker of the present hop. A robots.txt speaks for its
// origin only once it is judged.
func (d *download) noteAnswer(status int) {
	switch {
	case d.forRobots:
	case status/100 == 5 && hostpolicy.IsTransient(status) && !hostpolicy.IsRefusal(status):
		d.fetcher.origins.erred(d.at, d.untried(), d.terms(d.at))
	case status == http.StatusForbidden:
		d.fetcher.origins.answered(d.at)
	default:
		d.fetcher.origins.served(d.at, d.result.Attempts > 1)
	}
}

// blame counts an attempt's failure against its origin, unless it is the page's own.
func (d *download) blame(failed *failure.Error) {
	origin, event := d.at, hostpolicy.Failure{Began: d.hopBegan, Lasting: !failed.Transient}
	switch {
	case failed.Stage == failure.Untried:
		d.originFailed = failed.Transient // that of its robots.txt, which has been counted
	case failed.Outcome == core.BadResponse, failed.Stage == failure.Answered && !d.forRobots:
	case d.forRobots:
		d.originFailed = (failed.Transient || d.result.Status == 0) && (d.pause == nil || !d.mayRetry())
		origin, failed = d.start, d.robotsFailure(failed)
	case failed.Stage == failure.Unanswered:
		d.originFailed, event.MayBePages = !d.pageIsToBlame(), d.untried()
	default:
		d.originFailed = true
	}
	if !d.originFailed {
		return
	}
	if failed.Stage != failure.Untried {
		d.fetcher.origins.failed(origin, failed, event, d.terms(origin))
	}
	d.note.FailedAt = cmp.Or(d.note.FailedAt, time.Now().UnixNano())
}

// pageIsToBlame reports whether a request that was left unanswered says nothing of
// its origin. One page that hangs must not take its whole host down.
func (d *download) pageIsToBlame() bool {
	if d.queue == nil {
		return d.result.Attempts > 1
	}
	return d.note.FailedAt != 0 && d.lastAnswer(d.at).UnixNano() > d.note.FailedAt
}
