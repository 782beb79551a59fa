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

// noWait is how long a socket that was found empty counts as empty. It is enough to get
// from one answer to the next request, and far less than the request's own way takes.
const noWait = 50 * time.Microsecond

// Request is a GET, or a HEAD.
type Request struct {
	To     weburl.Target
	Route  Route
	Header *http1.Header
	Head   bool
	Gate   Gate
	// Spare is as for [http1.Request].
	Spare *http1.Spare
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
	*watchdog
	transport *Transport
	request   Request
	quirks    quirks
	conn      *conn
	response  *http.Response
	body      Body
}

// Begin makes a request ready. A call of [Exchange.End] must follow.
func (t *Transport) Begin(ctx context.Context, request Request) *Exchange {
	x, ok := t.exchanges.Get().(*Exchange)
	if !ok {
		x = &Exchange{watchdog: newWatchdog(&t.config)}
	}
	x.transport, x.request = t, request
	x.watch(ctx, request.Gate, request.Spent)
	return x
}

// Header is that of the request, and read-only.
func (x *Exchange) Header() http.Header { return x.request.Header.Fields }

// Address is that of the server which has answered, or zero behind a proxy.
func (x *Exchange) Address() netip.Addr {
	if x.request.Route.Proxied() {
		return netip.Addr{}
	}
	return x.conn.address
}

// Send returns the head of the answer. Its body is read through [Exchange.Body].
func (x *Exchange) Send() (*http.Response, error) {
	t, r := x.transport, &x.request
	x.quirks = t.quirks.of(r.To)
	stale, err := x.roundTrip(x.takeIdle(), true)
	if stale {
		x.pause()
		x.drop()
		_, err = x.roundTrip(false, false)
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

// takeIdle takes a connection from the pool, if that has one which works. To find out
// only past the gate would waste a turn of the host.
func (x *Exchange) takeIdle() (found bool) {
	for key := keyOf(x.request.To, x.request.Route, x.quirks); !x.quirks.overruns; x.drop() {
		if x.conn = x.transport.pool.take(key); x.conn == nil || x.conn.hasRoom() && x.check() == nil {
			break
		}
	}
	return x.conn != nil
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
	x.cancelWith(nil, nil)
	x.transport.pool.put(x.conn, false)
	x.conn, x.response = nil, nil
}

// roundTrip dials unless it reuses a connection. stale means that the failure may only be
// that of a connection which was idle. If this was the first try, a new one is then due.
func (x *Exchange) roundTrip(reused, first bool) (stale bool, err error) {
	r := &x.request
	if !reused {
		ctx := x.cancellable()
		x.expectConnection()
		if x.conn, err = x.transport.dial(ctx, r.To, r.Route, x.quirks); err != nil {
			return false, x.blameAt(failure.Unanswered, err)
		}
	}
	x.pause()
	checked := x.now()
	ctx := x.ctx
	if x.conn.http2 {
		ctx = x.cancellable()
	} else {
		x.cancelWith(nil, x.conn)
	}
	if err = r.Gate.Send(x.ctx, x.conn.address); err != nil || x.cancelled() {
		return false, x.blameAt(failure.Unanswered, err)
	}
	// It was idle at the gate too, new or not.
	if first && x.now()-checked > noWait && x.check() != nil {
		return true, nil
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

// End frees the connection, and is the last use of the exchange and its body. It takes
// the error that the exchange ended with, if any, and returns that error and the time
// that the attempt has used.
func (x *Exchange) End(err error) (time.Duration, error) {
	if x.response != nil {
		_ = x.response.Body.Close()
	}
	t, spent := x.transport, x.finish()
	if x.conn != nil {
		err = x.putBack(err)
	}
	x.ctx, x.gate = nil, nil
	*x = Exchange{watchdog: x.watchdog}
	t.exchanges.Put(x)
	return spent, err
}

func (x *Exchange) putBack(err error) error {
	if x.conn.overran() {
		x.noteOverrun()
	}
	if !x.conn.http2 {
		x.transport.pool.put(x.conn, !x.quirks.overruns && !x.expired.Load())
		return err
	}
	failed, ok := failure.As(err)
	// HTTP/1.1 might have fared better.
	blamed := ok && (failed.Stage == failure.Unanswered || failed.Outcome == core.Truncated) && x.ctx.Err() == nil
	x.transport.pool.put(x.conn, !blamed)
	if !blamed {
		return err
	}
	x.transport.avoidHTTP2(x.request.To)
	return failure.Transient(failed.Outcome, "%s", failed.Reason).At(failed.Stage)
}
