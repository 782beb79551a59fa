package httpfetch

import (
	"errors"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// conclude turns how a download ended into its result, which may be a deferral, or leaves it an
// error of this machine.
func (d *download) conclude(err error) error {
	held, isHeld := errors.AsType[*pace.HeldError](err)
	failed, isFailure := failure.As(err)
	switch {
	case err == nil && d.result.Status == http.StatusNotModified:
		d.result.Outcome = core.NotModified
	case err == nil:
		d.result.Outcome = core.OK
	case isHeld:
		d.postpone(held, true)
	case !isFailure:
		return err
	case d.pause != nil:
		// A 403 may also be that of a signed hop which has expired.
		d.postpone(d.pause, d.result.Status != http.StatusForbidden)
		if !d.mayRetry() {
			d.fail(failed)
		}
	case d.queue == nil || !failed.Transient:
		d.fail(failed)
	case d.originFailed:
		d.awaitOrigin(failed)
	case d.mayRetry():
		d.postpone(d.retryLater(), false)
	default:
		d.fail(failed)
	}
	return nil
}

func (d *download) fail(failed *failure.Error) {
	if failed.Outcome == core.HostDown && d.queue != nil && d.note.FailedAt != 0 {
		// This URL was tried, so it names what it met.
		if last := d.fetcher.origins.health(d.at).last; last != nil {
			failed, d.result.Attempts = last, max(d.result.Attempts, 1)
		}
	}
	if d.goesOn {
		d.result.Attempts = max(d.result.Attempts, 1)
	}
	d.result.Outcome, d.result.Error = failed.Outcome, failed.Error()
}

// awaitOrigin defers a URL whose origin may be down. The outage costs it at most one
// try, so that it has the others when the origin is back.
func (d *download) awaitOrigin(failed *failure.Error) {
	h, retries := d.fetcher.origins.health(d.at), d.fetcher.config.Retries
	// The URL may have waited for longer than this process knows of.
	since := time.Unix(0, d.note.FailedAt)
	if answered := d.lastAnswer(d.at); answered.After(since) {
		since = answered
	}
	if h.Action == hostpolicy.GiveUp || retries == 0 && d.tries() > 0 || d.result.Attempts > retries && time.Since(since) >= d.terms(d.at).Patience {
		d.fail(failed)
		return
	}
	held := d.retryLater()
	if h.Action == hostpolicy.Wait {
		held = d.heldBy(h)
	}
	d.result.Attempts = min(d.result.Attempts, retries)
	d.note.Probes = max(d.result.Attempts-max(d.triedBefore, 1), 0)
	d.postpone(held, true)
}

func (d *download) retryLater() *pace.HeldError {
	return &pace.HeldError{Host: d.at.Host, Until: time.Now().Add(d.backoff()), Cause: core.Retry}
}

func (d *download) postpone(held *pace.HeldError, keepHop bool) {
	deferral := core.Deferral(*held)
	if d.queue != nil {
		deferral.Resume, deferral.Answered = d.writeNote(keepHop), d.lastAnswer(d.start)
	}
	d.result.Deferral = &deferral
}

func isDeferred(err error) bool {
	_, held := errors.AsType[*pace.HeldError](err)
	return held
}
