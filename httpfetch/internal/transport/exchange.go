package transport

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Request is a GET.
type Request struct {
	To     weburl.Target
	Route  Route
	Header *http1.Header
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
	quirks    quirks
	conn      *conn
	response  *http.Response
}

// Begin starts a request's clock. A call of [Exchange.End] must follow.
func (t *Transport) Begin(ctx context.Context, request Request) *Exchange {
	x := &Exchange{transport: t, request: request}
	x.watch(ctx, &t.config, request.Gate, request.Spent)
	return x
}

// Header is that of the request, and read-only.
func (x *Exchange) Header() http.Header { return x.request.Header.Fields }

// Send returns the head of the answer. Its body is read through [Exchange.Body].
func (x *Exchange) Send() (*http.Response, error) {
	t, r := x.transport, &x.request
	x.quirks = t.quirks.of(r.To)
	x.takeIdle()
	stale, err := x.roundTrip(true)
	if stale {
		x.pause()
		x.drop()
		_, err = x.roundTrip(false)
	}
	if r.Route.Proxied() {
		x.pause()
		err = t.judgeProxy(x.ctx, r, x.response, err)
	}
	if err != nil {
		return nil, err
	}
	return x.response, nil
}

// takeIdle takes a connection from the pool, if that has one which works. One that has
// rested is checked here too, since finding out past the gate wastes a turn of the host.
func (x *Exchange) takeIdle() {
	const moment = time.Millisecond
	for key := keyOf(x.request.To, x.request.Route, x.quirks); !x.quirks.overruns; x.drop() {
		var idleSince time.Time
		if x.conn, idleSince = x.transport.pool.take(key); x.conn == nil {
			return
		}
		if x.conn.hasRoom() && (x.since.Sub(idleSince) < moment || x.check() == nil) {
			return
		}
	}
}

func (x *Exchange) check() error {
	err := x.conn.check()
	if errors.Is(err, http1.ErrUnasked) {
		x.noteOverrun()
	}
	return err
}

func (x *Exchange) noteOverrun() {
	x.quirks.overruns = true
	x.transport.quirks.note(x.request.To, func(q *quirks) { q.overruns = true })
}

func (x *Exchange) drop() {
	if x.response != nil {
		_ = x.response.Body.Close()
	}
	x.conn.finish()
	x.transport.pool.put(x.conn, false)
	x.conn, x.response = nil, nil
}

// roundTrip dials if it has no connection. stale means that the failure may only be that
// of a connection which was idle, and that a new one should be tried; only a first is stale.
func (x *Exchange) roundTrip(first bool) (stale bool, err error) {
	r, reused := &x.request, x.conn != nil
	if !reused {
		ctx := x.cancellable()
		x.expectConnection()
		if x.conn, err = x.transport.dial(ctx, r.To, r.Route, x.quirks); err != nil {
			return false, x.blameAt(failure.Unanswered, err)
		}
	}
	x.pause()
	if err = r.Gate.Send(x.ctx, x.conn.address); err != nil || x.cancelled() {
		return false, x.blameAt(failure.Unanswered, err)
	}
	// A new connection too may have been idle for long, at the gate.
	if first && x.check() != nil {
		return true, nil
	}
	ctx := x.ctx
	if x.conn.http2 {
		ctx = x.cancellable()
	} else {
		x.cancelWith(nil, x.conn)
	}
	x.expectHead()

	var heard bool
	switch x.response, heard, err = x.conn.get(ctx, r); { //nolint:bodyclose // End closes it
	case err == nil:
		// A 408 is how some servers close an idle connection, and it may have crossed the request.
		stale = reused && x.response.Close && x.response.StatusCode == http.StatusRequestTimeout
		err = x.blameAt(failure.Answered, x.gotData())
		return stale && err == nil, err
	case errors.Is(err, http1.ErrUnasked):
		x.noteOverrun()
		heard = false
	}
	return reused && !heard && !x.cancelled(), x.blameAt(failure.Unanswered, requestFailure(err, heard))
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
	if x.conn.finish() {
		x.noteOverrun()
	}
	failed, ok := failure.As(err)
	// HTTP/1.1 might have fared better.
	blamed := ok && x.conn.http2 && (failed.Stage == failure.Unanswered || failed.Outcome == core.Truncated) && x.ctx.Err() == nil
	x.transport.pool.put(x.conn, !blamed && (x.conn.http2 || !x.quirks.overruns && !x.expired.Load()))
	if blamed {
		x.transport.avoidHTTP2(x.request.To)
		err = failure.Transient(failed.Outcome, "%s", failed.Reason).At(failed.Stage)
	}
	return spent, err
}
