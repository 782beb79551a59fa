package httpfetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/urlflow/urlflow/core"
)

const protocolHTTP2 = "h2"

// dialer opens guarded connections, and classifies its own errors.
type dialer struct {
	tcp     net.Dialer
	timeout time.Duration
	roots   *x509.CertPool
}

func newDialer(config Config) *dialer {
	g := guard{allowAll: config.AllowPrivate, allowed: config.AllowNets}
	return &dialer{
		tcp:     net.Dialer{Timeout: config.ConnectTimeout, Resolver: config.Resolver, Control: g.control},
		timeout: config.ConnectTimeout,
		roots:   config.RootCAs,
	}
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d.tcp.DialContext(ctx, network, address)
	if err != nil {
		return nil, d.dialFailure(address, err)
	}
	return conn, nil
}

func (d *dialer) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	name, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, permanent(core.InvalidURL, "%v", errMalformed)
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	raw, err := d.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(raw, &tls.Config{
		ServerName: name,
		RootCAs:    d.roots,
		MinVersion: tls.VersionTLS12,
		NextProtos: []string{protocolHTTP2, "http/1.1"},
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, d.handshakeFailure(address, err)
	}
	return conn, nil
}

func (d *dialer) dialFailure(address string, err error) error {
	if blocked, ok := errors.AsType[*failure](err); ok {
		return blocked
	}
	dnsErr, isDNSErr := errors.AsType[*net.DNSError](err)
	switch {
	case isShortage(err):
		return fmt.Errorf("connect to %s: %w", address, err)
	case isDNSErr && dnsErr.IsNotFound:
		return permanent(core.DNSError, "there is no host named %s", dnsErr.Name)
	case isDNSErr:
		return transient(core.DNSError, "looking up %s failed: %s", dnsErr.Name, dnsErr.Err)
	case isTimeout(err):
		return transient(core.Timeout, "connecting to %s took more than %s", address, d.timeout)
	default:
		return transient(core.ConnectError, "connecting to %s failed: %v", address, rootCause(err))
	}
}

func (d *dialer) handshakeFailure(address string, err error) error {
	if isTimeout(err) {
		return transient(core.Timeout, "the TLS handshake with %s took more than %s", address, d.timeout)
	}
	f := permanent(core.TLSError, "the TLS handshake with %s failed: %v", address, err)
	// A broken connection may pass; a refusal or a bad certificate will not.
	_, isNetErr := errors.AsType[*net.OpError](err)
	f.transient = isHangUp(err) || isNetErr && !isTLSAlert(err)
	return f
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}
