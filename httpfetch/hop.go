package httpfetch

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// machinePatience is how long a shortage, or a proxy that has worked before, is waited for.
const machinePatience = time.Minute

// hop gets one answer, and returns the Location if that is a redirect. It makes
// the request again, spending no attempt, while a failure is this machine's.
func (d *download) hop(ctx context.Context, to weburl.Target, u *url.URL) (location string, err error) {
	f := d.fetcher
	var waited time.Duration
	for {
		if err := f.network.await(ctx); err != nil {
			return "", err
		}
		via, err := f.route(ctx, to, u)
		if err == nil {
			if location, err = d.exchange(ctx, to, u, via); err == nil {
				return location, nil
			}
		}

		if fault, ok := errors.AsType[*machineError](err); ok {
			if waited > machinePatience || fault.ofProxy && !f.proxyWorked.Load() {
				return "", fault
			}
			f.transports.closeIdle()
			wait := min(waited/2+10*time.Millisecond, time.Second)
			if waited += wait; sleep(ctx, wait) != nil {
				return "", ctx.Err()
			}
		} else if failed, ok := errors.AsType[*failure](err); !ok || ctx.Err() != nil || !d.excuse(ctx, to, failed) {
			return "", err
		}
	}
}

// excuse reports whether our own network is to blame for a failure, and otherwise
// counts it against the origin.
func (d *download) excuse(ctx context.Context, to weburl.Target, failed *failure) bool {
	switch failed.stage {
	case answered, untried:
		return false
	case unreachable, refused:
		if d.fetcher.network.failed(ctx, to, failed.stage == unreachable) {
			return true
		}
	case unanswered:
		if failed.outcome == core.BadResponse {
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
func (d *download) exchange(ctx context.Context, to weburl.Target, u *url.URL, via route) (location string, err error) {
	f := d.fetcher
	if err := d.permit.Begin(ctx, to.Host); err != nil {
		return "", err
	}
	defer d.permit.End()
	// A long queue for a redirect's target may have outlived it.
	if _, _, err := f.origins.admit(to); err != nil {
		return "", err
	}
	if d.result.FetchedAt.IsZero() {
		d.result.FetchedAt = time.Now()
	}

	r := newRequest(ctx, &d.permit, &f.config, d.result.Duration)
	defer func() {
		d.result.Duration = r.finish()
		if failed, ok := errors.AsType[*failure](err); ok && r.http2.Load() && failed.mayBeHTTP2s() && ctx.Err() == nil {
			f.origins.avoidHTTP2(to)
			err = transient(failed.outcome, "%s", failed.reason).at(failed.stage)
		}
	}()
	resp, err := r.roundTrip(f.transports[via], to.WireURL(u, via.proxied), d.header(to, u))
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()

	f.origins.answered(to)
	switch {
	case !via.proxied:
		f.network.answered(to)
	case resp.StatusCode == http.StatusProxyAuthRequired && to.Scheme == "http" && !f.proxyWorked.Load():
		return "", errProxyCredentials
	default:
		f.proxyWorked.Store(true)
	}
	return d.receive(r, resp, to, u)
}

func (d *download) receive(r *request, resp *http.Response, from weburl.Target, u *url.URL) (location string, err error) {
	d.result.Status = resp.StatusCode
	d.result.ContentType = resp.Header.Get("Content-Type")
	d.permit.Served = !hostpolicy.IsRefusal(resp.StatusCode)
	if resp.StatusCode/100 == 2 {
		d.result.Exchange = &core.Exchange{URL: from.String(), RequestHeader: d.fetcher.headers.public, ResponseHeader: resp.Header}
		return "", d.save(r, resp)
	}

	defer discard(r, resp)
	if location = redirectLocation(resp); location != "" {
		d.keepCookies(u, resp)
		return location, nil
	}
	failed := statusFailure(resp.StatusCode)
	if d.forRobots && resp.StatusCode/100 == 5 {
		failed.transient = true // a whole origin's URLs depend on it
	}
	if hostpolicy.IsRefusal(resp.StatusCode) {
		now := time.Now()
		if pause := retryAfter(resp.Header, now); pause > 0 {
			failed.held = &pace.HeldError{Host: from.Host, Until: now.Add(pause)}
			d.fetcher.pacer.Pause(from.Host, failed.held.Until)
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
