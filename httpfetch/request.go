package httpfetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// maxHTTP2Sends ends the transport's replays of a request whose stream is reset
// each time. It would go on for ever, with a new connection for each.
const maxHTTP2Sends = 3

// request is one request on the wire, from dialling to the end of its body.
type request struct {
	watchdog
	permit *pace.Permit
	trace  httptrace.ClientTrace
	// withheld is why the request was not let leave.
	withheld error
	// http2Sends counts the times that it was given an HTTP/2 connection.
	http2Sends int

	// The transport's goroutines set these.
	answered, http2 atomic.Bool
	handshakeErr    atomic.Pointer[error]
}

// newRequest starts the clock, of which earlier hops have used spent. The permit
// has begun. A call of finish must follow.
func newRequest(ctx context.Context, t *pace.Permit, config *Config, spent time.Duration) *request {
	r := &request{permit: t}
	r.trace.GotConn = r.awaitSend
	r.trace.GotFirstResponseByte = func() { r.answered.Store(true) }
	r.trace.TLSHandshakeDone = func(state tls.ConnectionState, err error) {
		r.http2.Store(state.NegotiatedProtocol == protocolHTTP2)
		r.handshakeErr.Store(&err)
	}
	r.watch(httptrace.WithClientTrace(ctx, &r.trace), config, spent)
	return r
}

func (r *request) roundTrip(transport http.RoundTripper, u *url.URL, header http.Header) (*http.Response, error) {
	req := http.Request{Method: http.MethodGet, URL: u, Host: cmp.Or(header.Get("Host"), u.Host), Header: header}
	resp, err := transport.RoundTrip(req.WithContext(r.ctx))
	switch handshakeErr := r.handshakeErr.Load(); {
	case err == nil:
		return resp, nil
	case r.withheld != nil:
		return nil, r.withheld
	case isProxyFault(err):
		return nil, asProxyFault(err)
	case handshakeErr != nil && *handshakeErr != nil && errors.Is(err, *handshakeErr):
		// Behind a proxy the transport makes the handshake, not our dialer.
		return nil, handshakeFailure(u.Host, err, r.config.ConnectTimeout)
	}
	err = r.blame(requestFailure(err, r.answered.Load()))
	if f, ok := errors.AsType[*failure](err); ok && f.stage == answered {
		f.stage = unanswered
	}
	return nil, err
}

// awaitSend holds the request between getting a connection and writing to it.
// The transport calls it on the goroutine of roundTrip, and once more whenever
// it replays the request on another connection.
func (r *request) awaitSend(info httptrace.GotConnInfo) {
	conn, isTLS := info.Conn.(*tls.Conn)
	r.http2.Store(isTLS && conn.ConnectionState().NegotiatedProtocol == protocolHTTP2)
	if r.http2.Load() {
		if r.http2Sends++; r.http2Sends > maxHTTP2Sends {
			r.withheld = transient(core.ConnectError, "the server keeps refusing the request over HTTP/2").at(unanswered)
			r.cancel()
			return
		}
	}
	err := r.permit.Send(r.ctx, r.pause)
	r.resume()
	if err == nil {
		return
	}
	if isDeferred(err) {
		r.withheld = err
		r.cancel()
	}
	// On HTTP/1.1 the transport would still write the cancelled request, out of turn.
	if !r.http2.Load() {
		_ = info.Conn.Close()
	}
}
