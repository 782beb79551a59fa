package httpfetch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

// machineWait is how long a shortage, or a proxy that has worked before, is waited for.
const machineWait = time.Minute

// hop gets the answer of the present hop, and returns the Location if that is a
// redirect.
func (d *download) hop(ctx context.Context) (location string, err error) {
	if location, err = d.request(ctx); d.trial != nil {
		return d.settleDoubt(ctx)
	}
	return location, err
}

// request makes the exchange again, spending no attempt, while a failure is this
// machine's, a trial holds it back, its answer may be another's, or it cannot get the
// rest of the partial body.
func (d *download) request(ctx context.Context) (location string, err error) {
	f := d.fetcher
	var waited time.Duration
	for {
		if d.asksForRest = !d.asksForWhole && d.partial.continuesAt(d.at); !d.partial.resumable() {
			if err := d.rewind(); err != nil {
				return "", err
			}
		}
		if err := f.uplink.Await(ctx); err != nil {
			return "", err
		}
		if err := d.awaitTrial(ctx); err != nil {
			return "", err
		}
		held := d.partial.size
		if location, err = d.exchange(ctx); err == nil {
			return location, nil
		}
		if errors.Is(err, errOnTrial) || errors.Is(err, errNotConfirmed) {
			continue
		}
		if errors.Is(err, transport.ErrInDoubt) || errors.Is(err, errNotTheRest) {
			d.partial.giveUp()
			continue
		}
		if d.asksForRest && d.partial.size == held && d.mayRefuseRanges(err) && ctx.Err() == nil {
			d.asksForWhole = true
			continue
		}
		if fault, ok := failure.AsMachine(err); ok {
			if waited > machineWait || fault.OfProxy && !f.transport.ProxyWorked() {
				return "", fault
			}
			f.transport.CloseIdle()
			step := min(waited/2+10*time.Millisecond, time.Second)
			waited += step
			if wait.For(ctx, step) != nil {
				return "", ctx.Err()
			}
		} else if ctx.Err() != nil || !d.uplinkFailed(ctx, err) {
			return "", err
		}
	}
}

// uplinkFailed reports whether our own network is to blame for an error.
func (d *download) uplinkFailed(ctx context.Context, err error) bool {
	switch failed, ok := failure.As(err); {
	case !ok || failed.Stage != failure.Unreachable && failed.Stage != failure.Refused:
		return false
	case failed.Outcome == core.DNSError && failed.Transient && d.fetcher.transport.ResolverAnswers():
		return false // it is busy, or the name is dead
	default:
		return d.fetcher.uplink.Failed(ctx, d.at, failed.Stage == failure.Unreachable)
	}
}

// exchange makes one request. It holds no permit afterwards, so chains cannot deadlock.
func (d *download) exchange(ctx context.Context) (location string, err error) {
	f := d.fetcher
	if _, err := d.checkOrigin(ctx); err != nil {
		return "", err
	}
	d.hopBegan = time.Now()
	via, err := f.transport.Route(ctx, d.at)
	if err != nil {
		return "", err
	}
	if err := d.permit.Begin(ctx, d.at.Host, via.Address()); err != nil {
		return "", err
	}
	defer d.permit.End()
	// The origin may have gone on trial, or down, during the wait.
	if d.othersTrial() != nil {
		return "", errOnTrial
	}
	probe, err := d.checkOrigin(ctx)
	if err != nil {
		return "", err
	}
	if !probe {
		d.admitted(d.permit.LeftRoom())
	}
	d.hopBegan = time.Now()
	if d.result.FetchedAt.IsZero() {
		d.result.FetchedAt = d.hopBegan
	}

	d.asksIfModified, d.asksForHead = d.mayBeKnown(), d.usesHead()
	d.usedHead = d.usedHead || d.asksForHead
	request := transport.Request{To: d.at, Route: via, Header: d.header(), Head: d.asksForHead, Gate: &d.permit, Spent: d.result.Duration}
	if !d.keepsHeads() {
		request.Spare = d.spare
	}
	x := f.transport.Begin(ctx, request)
	defer func() { d.result.Duration, err = x.End(err) }()
	resp, err := x.Send() //nolint:bodyclose // End closes it
	if err != nil {
		return "", err
	}
	mayPass := !d.doubtsMethod(resp) && d.noteHead(resp)
	if !via.Proxied() {
		f.uplink.Answered(d.at, d.hopBegan)
	}
	if probe {
		d.admitted(true)
	}
	return d.receive(x, resp, mayPass)
}

func (d *download) receive(x *transport.Exchange, resp *http.Response, mayPass bool) (location string, err error) {
	answer.Describe(resp, &d.result)
	d.result.Exchange = nil
	switch location = answer.Location(resp); {
	case resp.StatusCode/100 == 2:
		d.result.Exchange = d.exchangeOf(x, resp)
		return "", d.save(x, resp)
	case d.asksIfModified && (resp.StatusCode == http.StatusNotModified || resp.StatusCode == http.StatusPreconditionFailed):
		return "", d.confirmKnown(x, resp)
	case location != "":
		d.cookies.keep(d.at, resp.Header["Set-Cookie"])
		d.due = retryTime(resp.Header)
		if d.archived() {
			d.recordRedirect(x, resp)
		} else {
			d.discard(x)
		}
		return location, nil
	}

	failed := statusFailure(resp.StatusCode, mayPass)
	if d.forRobots && resp.StatusCode/100 == 5 {
		failed.Transient = true // a whole origin's URLs depend on it
	}
	if !d.archived() || failed.Transient && d.mayRetry() {
		d.discard(x)
	} else if err := d.recordError(x, resp); err != nil {
		return "", err
	}
	return "", failed
}

// noteHead tells the origin's record and the pacer of an answer, and reports whether
// it is, or may be, a refusal that passes.
func (d *download) noteHead(resp *http.Response) (mayPass bool) {
	status := resp.StatusCode
	refusal, forbidden := hostpolicy.IsRefusal(status), status == http.StatusForbidden
	var until time.Time
	if refusal || forbidden {
		until = retryTime(resp.Header)
	}
	if forbidden {
		meaning := d.judgeForbidden(until)
		refusal, mayPass = meaning == hostpolicy.Refusal, meaning == hostpolicy.Unsettled
	}

	switch {
	case refusal:
		if !until.IsZero() {
			d.pause = &pace.HeldError{Host: d.at.Host, Until: until}
		}
		d.permit.Refused(until, d.result.Attempts > 1)
	case forbidden || d.trial == nil:
		d.permit.Served()
	default:
		// The 403 that began the trial was a refusal. Slow down before others go on.
		d.permit.Refused(time.Time{}, false)
	}
	if !forbidden {
		d.endTrial(true)
	}
	d.noteAnswer(status)
	return refusal || mayPass
}

func statusFailure(status int, mayPass bool) *failure.Error {
	f := transport.StatusFailure(status)
	f.Transient = f.Transient || mayPass
	return f
}
