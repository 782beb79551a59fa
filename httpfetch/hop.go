package httpfetch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// machineWait is how long a shortage, or a proxy that has worked before, is waited for.
const machineWait = time.Minute

// hop gets one answer, and returns the Location if that is a redirect. It makes
// the request again, spending no attempt, while a failure is this machine's.
func (d *download) hop(ctx context.Context, to weburl.Target, u *url.URL) (location string, err error) {
	f := d.fetcher
	var waited time.Duration
	for {
		if err := f.uplink.Await(ctx); err != nil {
			return "", err
		}
		via, err := f.route(ctx, to, u)
		if err == nil {
			if location, err = d.exchange(ctx, to, u, via); err == nil {
				return location, nil
			}
		}

		if fault, ok := failure.AsMachine(err); ok {
			if waited > machineWait || fault.OfProxy && !f.transport.ProxyWorked() {
				return "", fault
			}
			f.transport.CloseIdle()
			step := min(waited/2+10*time.Millisecond, time.Second)
			if waited += step; wait.For(ctx, step) != nil {
				return "", ctx.Err()
			}
		} else if failed, ok := failure.As(err); !ok || ctx.Err() != nil || !d.blame(ctx, to, failed) {
			return "", err
		}
	}
}

// blame reports whether our own network is to blame for a failure, and otherwise
// counts it against the origin.
func (d *download) blame(ctx context.Context, to weburl.Target, failed *failure.Error) bool {
	switch failed.Stage {
	case failure.Answered, failure.Untried:
		return false
	case failure.Unreachable, failure.Refused:
		if d.fetcher.uplink.Failed(ctx, to, failed.Stage == failure.Unreachable) {
			return true
		}
	case failure.Unanswered:
		if failed.Outcome == core.BadResponse {
			return false // the host is there
		}
		// One page that hangs must not take its whole host down.
		if d.result.Attempts > 1 && !d.forRobots {
			return false
		}
	}
	d.fetcher.origins.failed(to, failed)
	return false
}

// exchange makes one request. It holds nothing of the pacer afterwards, so chains
// cannot deadlock.
func (d *download) exchange(ctx context.Context, to weburl.Target, u *url.URL, via transport.Route) (location string, err error) {
	f := d.fetcher
	if err := d.permit.Begin(ctx, to.Host); err != nil {
		return "", err
	}
	defer d.permit.End()
	// A long queue for a redirect's target may have outlived it.
	if _, err := f.origins.admit(to); err != nil {
		return "", err
	}
	if d.result.FetchedAt.IsZero() {
		d.result.FetchedAt = time.Now()
	}

	x := f.transport.Begin(ctx, transport.Request{To: to, URL: u, Route: via, Header: d.header(to, u), Gate: &d.permit, Spent: d.result.Duration})
	defer func() { d.result.Duration, err = x.End(err) }()
	resp, err := x.Send()
	if err != nil {
		return "", err
	}
	if f.origins.answered(to); !via.Proxied() {
		f.uplink.Answered(to)
	}
	return d.receive(x, resp, to, u)
}

func (d *download) receive(x *transport.Exchange, resp *http.Response, from weburl.Target, u *url.URL) (location string, err error) {
	d.result.Status = resp.StatusCode
	d.result.ContentType = resp.Header.Get("Content-Type")
	d.permit.Served = !hostpolicy.IsRefusal(resp.StatusCode)
	if resp.StatusCode/100 == 2 {
		d.result.Exchange = &core.Exchange{URL: from.String(), RequestHeader: d.fetcher.headers.public, ResponseHeader: resp.Header}
		return "", d.save(x, resp)
	}

	defer x.Discard()
	if location = redirectLocation(resp); location != "" {
		d.keepCookies(u, resp)
		return location, nil
	}
	failed := statusFailure(resp.StatusCode)
	if d.forRobots && resp.StatusCode/100 == 5 {
		failed.Transient = true // a whole origin's URLs depend on it
	}
	if hostpolicy.IsRefusal(resp.StatusCode) {
		now := time.Now()
		if pause := retryAfter(resp.Header, now); pause > 0 {
			d.pause = &pace.HeldError{Host: from.Host, Until: now.Add(pause)}
			d.fetcher.pacer.Pause(from.Host, d.pause.Until)
		} else {
			d.fetcher.pacer.SlowDown(from.Host, d.result.Attempts > 1)
		}
	}
	return "", failed
}

func redirectLocation(resp *http.Response) string {
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return resp.Header.Get("Location")
	default:
		return ""
	}
}

func statusFailure(status int) *failure.Error {
	f := failure.Permanent(core.HTTPError, "the server answered %s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	f.Transient = hostpolicy.IsTransient(status)
	return f
}

// route checks the target's origin and address, before any wait for the pacer.
func (f *Fetcher) route(ctx context.Context, to weburl.Target, u *url.URL) (transport.Route, error) {
	delay, err := f.origins.admit(to)
	if err == nil && delay > 0 {
		err = wait.For(ctx, delay)
	}
	if err != nil {
		return transport.Route{}, err
	}
	return f.transport.Route(ctx, to, u)
}
