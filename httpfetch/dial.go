package httpfetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const protocolHTTP2 = "h2"

var errTooManyConnections = errors.New("every connection that the descriptor limit allows is in use")

// dialer opens guarded connections, and classifies its own errors.
type dialer struct {
	names   *names
	guard   guard
	timeout time.Duration
	tls     *tls.Config
	// open counts connections, idle ones too, up to limit.
	open  atomic.Int64
	limit int64
}

func newDialer(config Config) *dialer {
	return &dialer{
		names:   newNames(config),
		guard:   guard{allowAll: config.AllowPrivate, allowed: config.AllowNets},
		timeout: config.ConnectTimeout,
		tls:     &tls.Config{RootCAs: config.RootCAs, InsecureSkipVerify: config.Insecure, MinVersion: tls.VersionTLS12},
		limit:   int64(config.MaxConnections),
	}
}

// permitted returns the host's addresses that the guard lets through. Nothing but
// these is dialled, so it judges the real address, whatever led to it.
func (d *dialer) permitted(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := d.names.resolve(ctx, host)
	if err != nil || !slices.ContainsFunc(addresses, d.guard.refuses) {
		return addresses, err
	}
	if allowed := slices.DeleteFunc(slices.Clone(addresses), d.guard.refuses); len(allowed) > 0 {
		return allowed, nil
	}
	return nil, blocked(addresses[0])
}

func (d *dialer) dial(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, permanent(core.InvalidURL, "%v", err)
	}
	addresses, err := d.permitted(ctx, strings.TrimSuffix(host, "."))
	if err != nil {
		return nil, err
	}
	conn, err := d.connect(ctx, addresses, port)
	_, isMachines := errors.AsType[*machineError](err)
	switch {
	case err == nil || isMachines:
		return conn, err
	case isTimeout(err):
		return nil, transient(core.Timeout, "connecting to %s took more than %s", address, d.timeout).at(unreachable)
	case errors.Is(err, syscall.ECONNREFUSED):
		return nil, transient(core.ConnectError, "connecting to %s failed: %v", address, rootCause(err)).at(refused)
	default:
		return nil, transient(core.ConnectError, "connecting to %s failed: %v", address, rootCause(err)).at(unreachable)
	}
}

// dialProxy is exempt from the guard. A proxy that is away is no URL's fault.
func (d *dialer) dialProxy(ctx context.Context, _, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	var addresses []netip.Addr
	if err == nil {
		addresses, err = d.names.resolve(ctx, host)
	}
	if err == nil {
		conn, err = d.connect(ctx, addresses, port)
	}
	if _, isMachines := errors.AsType[*machineError](err); err != nil && !isMachines {
		// Not wrapped: a failure inside it would pass for the URL's own.
		err = &machineError{cause: fmt.Errorf("cannot reach the proxy %s: %s", address, rootCause(err).Error()), ofProxy: true}
	}
	return conn, err
}

// connect tries the addresses in order, and returns the first one's error.
func (d *dialer) connect(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	if d.open.Add(1) > d.limit {
		d.open.Add(-1)
		return nil, &machineError{cause: errTooManyConnections}
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	const mostShares = 3 // so that an address that is silent leaves time for others
	tcp := net.Dialer{Timeout: d.timeout / time.Duration(min(len(addresses), mostShares))}

	var first error
	for _, addr := range addresses {
		conn, err := tcp.DialContext(ctx, "tcp", net.JoinHostPort(addr.String(), port))
		if err == nil {
			return &countedConn{Conn: conn, open: &d.open}, nil
		}
		// For IPv6, "no address" more often means that this machine has none.
		if isShortage(err) || addr.Is4() && errors.Is(err, syscall.EADDRNOTAVAIL) {
			first = &machineError{cause: err}
			break
		}
		if first == nil {
			first = err
		}
	}
	d.open.Add(-1)
	return nil, first
}

type countedConn struct {
	net.Conn
	open   *atomic.Int64
	closed sync.Once
}

func (c *countedConn) Close() error {
	defer c.closed.Do(func() { c.open.Add(-1) })
	return c.Conn.Close()
}

// dialTLS returns a dial function that offers these protocols.
func (d *dialer) dialTLS(protocols ...string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, d.timeout)
		defer cancel()
		raw, err := d.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := d.tls.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address) // dial has checked it
		config.NextProtos = protocols
		conn := tls.Client(raw, config)
		if err := conn.HandshakeContext(ctx); err != nil {
			_ = raw.Close()
			return nil, handshakeFailure(address, err, d.timeout)
		}
		return conn, nil
	}
}

func handshakeFailure(address string, err error, timeout time.Duration) error {
	if isTimeout(err) {
		return transient(core.Timeout, "the TLS handshake with %s took more than %s", address, timeout).at(handshake)
	}
	f := permanent(core.TLSError, "the TLS handshake with %s failed: %v", address, err).at(handshake)
	// A broken connection may pass; a refusal or a bad certificate will not.
	_, isNetErr := errors.AsType[*net.OpError](err)
	f.transient = isHangUp(err) || isNetErr && !isTLSAlert(err)
	return f
}

// reaches reports whether a fresh look-up and a connection to the origin succeed.
func (d *dialer) reaches(ctx context.Context, origin weburl.Target) bool {
	addresses, err := d.permitted(ctx, origin.Host)
	if _, notLiteral := netip.ParseAddr(origin.Host); err == nil && notLiteral != nil {
		_, err = d.names.ask(ctx, origin.Host)
	}
	if err != nil {
		return false
	}
	conn, err := d.connect(ctx, addresses, origin.Port())
	if _, isMachines := errors.AsType[*machineError](err); err != nil {
		return isMachines // which says nothing against the network
	}
	_ = conn.Close()
	return true
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}
