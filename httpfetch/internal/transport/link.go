package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
)

// link speaks HTTP on a connection. Close may be called on any goroutine, and ends
// the requests that are under way.
type link interface {
	// hasRoom reports whether a request could follow, by what is known without asking the system.
	hasRoom() bool
	// check fails if the server has closed the connection, or has sent on it unasked.
	check() error
	// get sends a request. heard reports whether any byte of an answer came. Only
	// Close is sure to end it, but for HTTP/2, which obeys the context.
	get(context.Context, *Request) (_ *http.Response, heard bool, _ error)
	// inDoubt reports whether the answer whose body has just ended may be a stray one.
	inDoubt() bool
	// overran reports whether the server has sent more than its last answer.
	overran() bool
	io.Closer
}

// ownLink is HTTP/1.1 straight to a server.
type ownLink struct {
	// stream is the socket, or TLS on it.
	stream net.Conn
	socket *socket
	conn   *http1.Conn
}

func newOwnLink(stream net.Conn, socket *socket) *ownLink {
	return &ownLink{stream: stream, socket: socket, conn: http1.NewConn(stream)}
}

func (l *ownLink) hasRoom() bool { return l.conn.Reusable() }

// check reads through TLS, which may hold bytes of its own, and takes session tickets off the socket.
func (l *ownLink) check() error {
	if l.conn.Requests() <= 1 {
		// A read does not show a close behind its bytes, and the server may close after each answer.
		l.socket.drained = time.Time{}
	}
	l.socket.polling = true
	err := l.conn.Peek()
	l.socket.polling = false
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

func (l *ownLink) get(_ context.Context, r *Request) (*http.Response, bool, error) {
	response, err := l.conn.Get(http1.Request{Authority: r.To.Authority, Resource: r.To.Resource, Header: r.Header, Head: r.Head, Spare: r.Spare})
	return response, l.conn.Heard(), err
}

func (l *ownLink) inDoubt() bool {
	return l.conn.Requests() > 1 && errors.Is(l.check(), http1.ErrUnasked) && l.conn.InDoubt(0)
}

func (l *ownLink) overran() bool { return l.conn.Overran() }
func (l *ownLink) Close() error  { return l.stream.Close() }

// libraryLink is net/http's: HTTP/2, and all that goes through a proxy.
type libraryLink struct{ *http.ClientConn }

func (l libraryLink) hasRoom() bool { return l.Err() == nil && l.Available() > 0 }
func (l libraryLink) check() error  { return l.Err() }
func (l libraryLink) inDoubt() bool { return false }
func (l libraryLink) overran() bool { return false }

func (l libraryLink) get(ctx context.Context, r *Request) (*http.Response, bool, error) {
	var heard atomic.Bool // set by the connection's own goroutine
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { heard.Store(true) }})
	req := http.Request{Method: http.MethodGet, URL: r.To.WireURL(r.Route.Proxied()), Host: r.Header.Host(r.To.Authority), Header: r.Header.Fields}
	if r.Head {
		req.Method = http.MethodHead
	}
	response, err := l.RoundTrip(req.WithContext(ctx))
	return response, heard.Load(), err
}

// newConnector returns what makes a [libraryLink], once it has been told how to dial.
func (t *Transport) newConnector(http2 bool) *http.Transport {
	connector := &http.Transport{
		TLSHandshakeTimeout:    t.config.ConnectTimeout,
		Protocols:              new(http.Protocols),
		DisableCompression:     true,
		MaxResponseHeaderBytes: http1.MaxHeadBytes,
		ReadBufferSize:         http1.BufferBytes,
		// This takes a usual request. Thousands of connections each have one.
		WriteBufferSize: 1 << 10,
		HTTP2: &http.HTTP2Config{
			// Sooner than a request gives up, so that its retry gets a new connection.
			SendPingTimeout: t.config.IdleTimeout / 2,
			PingTimeout:     t.config.IdleTimeout / 3,
			// The default lets each slow download hold 4 MiB.
			MaxReceiveBufferPerStream: 1 << 20,
		},
	}
	connector.Protocols.SetHTTP1(true)
	connector.Protocols.SetHTTP2(http2)
	return connector
}
