package httpfetch

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

func (f *Fetcher) requestHeader() http.Header {
	values := []string{f.config.UserAgent, "*/*", "identity"}
	return http.Header{"User-Agent": values[0:1:1], "Accept": values[1:2:2], "Accept-Encoding": values[2:3:3]}
}

// request is one request on the wire, from dialling to the end of its body.
type request struct {
	watchdog
	turn  *turn
	trace httptrace.ClientTrace
	// answered is set by the transport's goroutine on the first byte of an answer.
	answered atomic.Bool
}

// newRequest starts the clock, of which earlier hops have used spent. The turn
// has begun. A call of finish must follow.
func newRequest(ctx context.Context, t *turn, config *Config, spent time.Duration) *request {
	r := &request{turn: t}
	r.trace.GotConn = r.awaitSend
	r.trace.GotFirstResponseByte = func() { r.answered.Store(true) }
	r.watch(httptrace.WithClientTrace(ctx, &r.trace), config, spent)
	return r
}

func (r *request) roundTrip(transport http.RoundTripper, u *url.URL, header http.Header) (*http.Response, error) {
	req := http.Request{Method: http.MethodGet, URL: u, Host: u.Host, Header: header}
	resp, err := transport.RoundTrip(req.WithContext(r.ctx))
	if err != nil {
		return nil, r.blame(requestFailure(err, r.answered.Load()))
	}
	return resp, nil
}

// awaitSend holds the request between getting a connection and writing to it.
// The transport calls it on the goroutine of roundTrip, and once more whenever
// it replays the request on another connection.
func (r *request) awaitSend(info httptrace.GotConnInfo) {
	r.pause()
	err := r.turn.send(r.ctx)
	r.resume()
	if err == nil {
		return
	}
	// On HTTP/1.1 the transport would still write the cancelled request, out of turn.
	if conn, ok := info.Conn.(*tls.Conn); !ok || conn.ConnectionState().NegotiatedProtocol != protocolHTTP2 {
		_ = info.Conn.Close()
	}
}
