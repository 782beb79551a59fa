package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

var errTooManyConnections = errors.New("every connection that the descriptor limit allows is in use")

// dial is one connection being made. It travels in the context, the only way
// through net/http to the functions that it calls back.
type dial struct {
	route        Route
	address      netip.Addr
	http2        bool
	handshakeErr error
}

type dialKey struct{}

func dialOf(ctx context.Context) *dial {
	d, _ := ctx.Value(dialKey{}).(*dial)
	return d
}

func (t *Transport) keyOf(to weburl.Target, route Route) poolKey {
	key := poolKey{scheme: to.Scheme, authority: to.Authority, onlyHTTP1: t.avoidsHTTP2(to)}
	if route.Proxied() {
		key.proxy = route.proxy.String()
		if to.Scheme == "http" && !strings.HasPrefix(route.proxy.Scheme, "socks") {
			key.authority = "" // each request names its own server to the proxy
		}
	}
	return key
}

// dial makes a connection that is ready for a request, and adds it to the pool.
func (t *Transport) dial(ctx context.Context, to weburl.Target, route Route, key poolKey) (_ *conn, err error) {
	if !route.Proxied() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.config.ConnectTimeout)
		defer cancel()
	}
	d := &dial{route: route}
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, dialKey{}, d), &httptrace.ClientTrace{
		TLSHandshakeDone: func(state tls.ConnectionState, err error) {
			d.http2, d.handshakeErr = state.NegotiatedProtocol == "h2", err
		},
	})
	connector := t.anyProtocol
	if key.onlyHTTP1 {
		connector = t.onlyHTTP1
	}
	address := to.DialAddress()
	client, err := connector.NewClientConn(ctx, to.Scheme, address)
	switch {
	case err == nil:
		c := &conn{ClientConn: client, key: key, http2: d.http2, address: d.address}
		t.pool.add(c)
		return c, nil
	case isProxyFault(err):
		return nil, asProxyFault(err)
	case d.handshakeErr != nil:
		return nil, handshakeFailure(address, err, t.config.ConnectTimeout)
	case d.http2:
		t.avoidHTTP2(to)
	}
	return nil, requestFailure(err, false)
}

func (t *Transport) dialTCP(ctx context.Context, _, address string) (socket net.Conn, err error) {
	d := dialOf(ctx)
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return nil, err
	case d.route.Proxied():
		return t.dialProxy(ctx, host, port)
	}
	if socket, d.address, err = t.connect(ctx, d.route.addresses, port); err != nil {
		return nil, connectFailure(address, err, t.config.ConnectTimeout)
	}
	return socket, nil
}

// dialProxy is exempt from the guard. A proxy that is away is no URL's fault.
func (t *Transport) dialProxy(ctx context.Context, host, port string) (socket net.Conn, err error) {
	addresses, err := t.names.Resolve(ctx, host)
	if err == nil {
		socket, _, err = t.connect(ctx, addresses, port)
	}
	if _, isMachines := failure.AsMachine(err); err != nil && !isMachines {
		// Not wrapped: a failure inside it would pass for the URL's own.
		cause := fmt.Errorf("cannot reach the proxy %s: %s", net.JoinHostPort(host, port), rootCause(err).Error())
		err = &failure.MachineError{Cause: cause, OfProxy: true}
	}
	return socket, err
}

// connect tries the addresses in order, and returns the first one's error.
func (t *Transport) connect(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, netip.Addr, error) {
	if !t.pool.reserve() {
		return nil, netip.Addr{}, &failure.MachineError{Cause: errTooManyConnections}
	}
	const mostShares = 3 // so that an address that is silent leaves time for others
	share := t.config.ConnectTimeout / time.Duration(min(len(addresses), mostShares))

	var first error
	for _, addr := range addresses {
		ctx, cancel := context.WithTimeout(ctx, share)
		socket, err := t.config.Dial(ctx, "tcp", net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil {
			return &countedSocket{Conn: socket, pool: t.pool}, addr, nil
		}
		// For IPv6, "no address" more often means that this machine has none.
		if failure.IsShortage(err) || addr.Is4() && errors.Is(err, syscall.EADDRNOTAVAIL) {
			first = &failure.MachineError{Cause: err}
			break
		}
		if first == nil {
			first = err
		}
	}
	t.pool.open.Add(-1)
	return nil, netip.Addr{}, first
}
