package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/urlflow/urlflow/httpfetch/internal/transport/handshake"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// maxHandshakes allows for every style, and ends a server that shows another certificate each time.
const maxHandshakes = 5

// handshakeError is the cause of a failed handshake with an origin.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

func keyOf(to weburl.Target, route Route, q quirks) poolKey {
	key := poolKey{scheme: to.Scheme, authority: to.Authority, onlyHTTP1: q.onlyHTTP1}
	if route.Proxied() {
		key.proxy = route.proxy.String()
		if route.forwards(to) {
			key.authority = ""
		}
	}
	return key
}

// dial makes a connection that is ready for a request, and adds it to the pool. After a
// failed handshake it tries the styles that may fare better.
func (t *Transport) dial(ctx context.Context, to weburl.Target, route Route, q quirks) (*conn, error) {
	dialOnce := t.dialDirect
	if route.Proxied() {
		dialOnce = t.dialThroughProxy
	}
	var telling error
	for known, tries := q.handshake, 1; ; tries++ {
		c, err := dialOnce(ctx, to, route, q)
		if err == nil {
			if q.handshake != known {
				t.quirks.note(to, func(noted *quirks) { noted.handshake = q.handshake })
			}
			t.pool.add(keyOf(to, route, q), c)
			return c, nil
		}
		cause, inHandshake := errors.AsType[handshakeError](err)
		if !inHandshake {
			return nil, err
		}
		// The first failure tells most, unless a later handshake got as far as a certificate.
		if _, ofCertificate := errors.AsType[*tls.CertificateVerificationError](cause); telling == nil || ofCertificate {
			telling = cause.error
		}
		var again bool
		if ctx.Err() == nil && tries < maxHandshakes {
			if q.handshake, again, err = t.handshakes.Next(ctx, to.Host, q.handshake, cause); err != nil {
				return nil, err
			}
		}
		if !again {
			return nil, handshakeFailure(to.DialAddress(), telling, t.config.ConnectTimeout)
		}
	}
}

func (t *Transport) dialDirect(ctx context.Context, to weburl.Target, route Route, q quirks) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, t.config.ConnectTimeout)
	defer cancel()
	addresses := withFirst(route.addresses, q.address)
	socket, address, err := t.connect(ctx, addresses, to.Port())
	if err != nil {
		return nil, connectFailure(to.DialAddress(), err, t.config.ConnectTimeout)
	}
	if address != addresses[0] {
		t.quirks.note(to, func(q *quirks) { q.address = address })
	}
	if to.Scheme == "http" {
		return &conn{link: newOwnLink(socket, socket), address: address}, nil
	}

	protocols := []string{"h2", "http/1.1"}
	if q.onlyHTTP1 {
		protocols = protocols[1:]
	}
	stream, err := t.shakeHands(ctx, socket, to.Host, q.handshake, protocols)
	switch {
	case err != nil:
		return nil, handshakeError{err}
	case stream.ConnectionState().NegotiatedProtocol != "h2":
		return &conn{link: newOwnLink(stream, socket), address: address}, nil
	}
	connector := t.newConnector(true)
	connector.DialTLSContext = func(context.Context, string, string) (net.Conn, error) { return stream, nil }
	client, err := connector.NewClientConn(ctx, to.Scheme, to.DialAddress())
	if err != nil {
		_ = socket.Close()
		t.avoidHTTP2(to)
		return nil, requestFailure(err, false)
	}
	return &conn{link: libraryLink{client}, http2: true, address: address}, nil
}

// shakeHands closes the socket if it fails.
func (t *Transport) shakeHands(ctx context.Context, socket net.Conn, host string, style handshake.Style, protocols []string) (*tls.Conn, error) {
	config := t.handshakes.Config(host, style)
	config.NextProtos = protocols
	stream := tls.Client(socket, config)
	if err := stream.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return stream, nil
}

// withFirst moves an address to the front, if it is among them.
func withFirst(addresses []netip.Addr, first netip.Addr) []netip.Addr {
	i := slices.Index(addresses, first)
	if i <= 0 {
		return addresses
	}
	return slices.Concat(addresses[i:i+1], addresses[:i], addresses[i+1:])
}

func (t *Transport) avoidHTTP2(origin weburl.Target) {
	t.quirks.note(origin, func(q *quirks) { q.onlyHTTP1 = true })
}
