package transport

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Request is a GET.
type Request struct {
	To weburl.Target
	// URL is that of To.
	URL    *url.URL
	Route  Route
	Header http.Header
	Gate   Gate
	// Spent is what earlier hops have used of the attempt's time.
	Spent time.Duration
}

// Gate paces a request.
type Gate interface {
	// Send returns once the request may be written to its connection, which leads to
	// that address or to a proxy. It is called again if the request has to be repeated
	// on another.
	Send(context.Context, netip.Addr) error
	// Stall says, on any goroutine, that the server is silent. Resume follows if it
	// speaks after all, and returns once its answer may be read.
	Stall()
	Resume(context.Context) error
}

// Exchange is one request on the wire, from dialling to the end of its body. It
// belongs to one goroutine.
type Exchange struct {
	watchdog
	transport *Transport
	request   Request
	conn      *conn
	response  *http.Response

	trace httptrace.ClientTrace
	// hadBytes is set by the connection's own goroutine.
	hadBytes atomic.Bool
}

// Begin starts a request's clock. A call of [Exchange.End] must follow.
func (t *Transport) Begin(ctx context.Context, request Request) *Exchange {
	x := &Exchange{transport: t, request: request}
	x.watch(ctx, &t.config, request.Gate, request.Spent)
	return x
}

// Send returns the head of the answer. Its body is read through [Exchange.Body].
func (x *Exchange) Send() (*http.Response, error) {
	t, to, route := x.transport, x.request.To, x.request.Route
	key := t.keyOf(to, route)
	x.conn = t.pool.take(key)
	stale, err := x.roundTrip(key)
	if stale {
		x.pause()
		t.pool.put(x.conn, false)
		x.conn = nil
		_, err = x.roundTrip(key)
	}
	switch {
	case err != nil:
		return nil, err
	case !route.Proxied():
	case x.response.StatusCode == http.StatusProxyAuthRequired && to.Scheme == "http" && !t.proxyWorked.Load():
		return nil, errProxyCredentials
	default:
		t.proxyWorked.Store(true)
	}
	return x.response, nil
}

// roundTrip dials if it has no connection. stale means that the failure may only
// be that of a connection which the server had given up while it was idle.
func (x *Exchange) roundTrip(key poolKey) (stale bool, err error) {
	r, wasIdle := &x.request, x.conn != nil
	if x.conn == nil {
		ctx := x.cancellable()
		x.expectConnection()
		if x.conn, err = x.transport.dial(ctx, r.To, r.Route, key); err != nil {
			return false, x.blameAt(failure.Unanswered, err)
		}
	}
	x.pause()
	if err = r.Gate.Send(x.ctx, x.conn.address); err != nil || x.cancelled() {
		return false, x.blameAt(failure.Unanswered, err)
	}
	ctx := x.ctx
	if x.conn.http2 {
		ctx = x.cancellable()
	} else {
		x.cancelWith(nil, x.conn)
	}
	x.expectHead()
	// A new connection too may have been idle for long, at the gate.
	wasIdle = wasIdle || x.conn.Err() != nil

	x.trace.GotFirstResponseByte = func() { x.hadBytes.Store(true) }
	u := r.To.WireURL(r.URL, r.Route.Proxied())
	req := http.Request{Method: http.MethodGet, URL: u, Host: cmp.Or(r.Header.Get("Host"), u.Host), Header: r.Header}
	x.response, err = x.conn.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, &x.trace))) //nolint:bodyclose // End closes it
	if err == nil {
		return false, x.blameAt(failure.Answered, x.gotData())
	}
	hadBytes := x.hadBytes.Load()
	return wasIdle && !hadBytes && !x.cancelled(), x.blameAt(failure.Unanswered, requestFailure(err, hadBytes))
}

// End frees the connection. It takes the error that the exchange ended with, if
// any, and returns that error and the time that the attempt has used.
func (x *Exchange) End(err error) (time.Duration, error) {
	if x.response != nil {
		_ = x.response.Body.Close()
	}
	spent := x.finish()
	if x.conn == nil {
		return spent, err
	}
	failed, ok := failure.As(err)
	// HTTP/1.1 might have fared better.
	blamed := ok && x.conn.http2 && (failed.Stage == failure.Unanswered || failed.Outcome == core.Truncated) && x.ctx.Err() == nil
	x.transport.pool.put(x.conn, !blamed)
	if blamed {
		x.transport.avoidHTTP2(x.request.To)
		err = failure.Transient(failed.Outcome, "%s", failed.Reason).At(failed.Stage)
	}
	return spent, err
}
