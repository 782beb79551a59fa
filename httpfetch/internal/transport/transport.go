// Package transport carries one request to its server: look-up, guard, dial, TLS,
// the pool of connections, and the exchange itself. A request first gets its
// connection, then passes its [Gate], and is then sent.
//
// An error is a [failure.Error], a [failure.MachineError], that of the gate, or
// another fault of this machine.
package transport

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/handshake"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/lookup"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Config has the fields of the fetcher's own, with their defaults filled in.
type Config struct {
	Timeout, ConnectTimeout, IdleTimeout, RetryWait time.Duration

	UserAgent      string
	Proxy          func(*url.URL) (*url.URL, error)
	Insecure       bool
	MaxConnections int
	AllowNets      []netip.Prefix
	AllowPrivate   bool
	RootCAs        *x509.CertPool
	Resolver       *net.Resolver
	// Dial opens a TCP connection, like the method of a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Transport is safe for concurrent use.
type Transport struct {
	config     Config
	names      *lookup.Resolver
	guard      guard
	pool       *pool
	handshakes *handshake.Policy
	quirks     quirkBook

	exchanges   sync.Pool
	proxyWorked atomic.Bool
}

// New returns a transport without connections.
func New(config Config) *Transport {
	t := &Transport{
		config: config, guard: guard{allowAll: config.AllowPrivate, allowed: config.AllowNets},
		names: lookup.New(lookup.Config{
			Resolver: config.Resolver, Timeout: config.ConnectTimeout, RetryWait: config.RetryWait, MaxOpen: max(config.MaxConnections/8, 1),
		}),
		pool: newPool(config.MaxConnections), quirks: quirkBook{origins: lru.New[quirks](maxQuirkyOrigins, nil)},
	}
	t.handshakes = handshake.NewPolicy(config.RootCAs, config.Insecure, t.downloadIssuer)
	return t
}

// Route is the way to a target that the guard lets through.
type Route struct {
	// Either proxy is set, or the addresses. Nothing but these is dialled, so the
	// guard judges the real address, whatever led to it.
	proxy     *url.URL
	addresses []netip.Addr
}

// Proxied reports whether the route leads through a proxy.
func (r Route) Proxied() bool { return r.proxy != nil }

// Address is the one that is dialled first, and invalid behind a proxy.
func (r Route) Address() netip.Addr {
	if r.Proxied() {
		return netip.Addr{}
	}
	return r.addresses[0]
}

// Route looks a target up, and checks its addresses.
func (t *Transport) Route(ctx context.Context, to weburl.Target) (r Route, err error) {
	if t.config.Proxy != nil {
		if r.proxy, err = t.config.Proxy(to.URL()); err != nil {
			return r, fmt.Errorf("choose a proxy: %w", err)
		}
	}
	switch {
	case !r.Proxied():
		r.addresses, err = t.permitted(ctx, to.Host)
	case !t.guard.allowAll:
		// The proxy may pick any of the addresses, and may know a name that we do not.
		addresses := t.names.TryResolve(ctx, to.Host)
		if i := slices.IndexFunc(addresses, t.guard.refuses); i >= 0 {
			err = blocked(addresses[i])
		}
	}
	return r, err
}

func (t *Transport) permitted(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := t.names.Resolve(ctx, host)
	if err != nil || !slices.ContainsFunc(addresses, t.guard.refuses) {
		return addresses, err
	}
	if allowed := slices.DeleteFunc(slices.Clone(addresses), t.guard.refuses); len(allowed) > 0 {
		return allowed, nil
	}
	return nil, blocked(addresses[0])
}

// Reaches reports whether a fresh look-up and a connection to the origin succeed.
func (t *Transport) Reaches(ctx context.Context, origin weburl.Target) bool {
	addresses, err := t.permitted(ctx, origin.Host)
	if _, notLiteral := netip.ParseAddr(origin.Host); err != nil || notLiteral != nil && !t.names.Answers(ctx, origin.Host) {
		return false
	}
	conn, _, err := t.connect(ctx, addresses, origin.Port())
	if _, isMachines := failure.AsMachine(err); err != nil {
		return isMachines // which says nothing against the network
	}
	_ = conn.Close()
	return true
}

// ProxyWorked reports whether any answer has come through a proxy.
func (t *Transport) ProxyWorked() bool { return t.proxyWorked.Load() }

// ResolverAnswers reports whether the name server has lately answered any query.
func (t *Transport) ResolverAnswers() bool { return t.names.Answering() }

// ForgetNames empties the cache of look-ups.
func (t *Transport) ForgetNames() { t.names.Forget() }

// CloseIdle frees the descriptors of the connections that are not in use.
func (t *Transport) CloseIdle() { t.pool.closeIdle(false) }

// CloseIdleTo closes the direct connections to an origin that are not in use.
func (t *Transport) CloseIdleTo(origin weburl.Target) {
	t.pool.closeIdleWith(keyOf(origin, Route{}, t.quirks.of(origin)))
}

// Close closes the idle connections, and each other one once its requests are over.
func (t *Transport) Close() { t.pool.closeIdle(true) }
