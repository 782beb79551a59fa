package httpfetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const (
	maxIdleConnsPerHost = 256
	idleConnLifetime    = 30 * time.Second
	maxHeaderBytes      = 256 << 10
	// readBufferBytes takes a head and a small body in one system call.
	readBufferBytes = 8 << 10
)

// route is how a request travels.
type route struct {
	proxied bool
	// http1 is set for an origin whose HTTP/2 has failed.
	http1 bool
}

// transports has a transport for each route.
type transports map[route]*http.Transport

func newTransports(config Config, d *dialer) transports {
	all := transports{}
	for _, r := range []route{{}, {http1: true}, {proxied: true}, {proxied: true, http1: true}} {
		all[r] = newTransport(config, d, r)
	}
	return all
}

func newTransport(config Config, d *dialer, r route) *http.Transport {
	t := &http.Transport{
		Protocols:              new(http.Protocols),
		DisableCompression:     true,
		MaxIdleConns:           max(config.MaxConnections/2, 1),
		MaxIdleConnsPerHost:    maxIdleConnsPerHost,
		IdleConnTimeout:        idleConnLifetime,
		MaxResponseHeaderBytes: maxHeaderBytes,
		ReadBufferSize:         readBufferBytes,
		HTTP2: &http.HTTP2Config{
			// Sooner than a request gives up, so that its retry gets a new connection.
			SendPingTimeout: config.IdleTimeout / 2,
			PingTimeout:     config.IdleTimeout / 3,
			// The default lets each slow download hold 4 MiB.
			MaxReceiveBufferPerStream: 1 << 20,
		},
	}
	t.Protocols.SetHTTP1(true)
	t.Protocols.SetHTTP2(!r.http1)
	if r.proxied {
		t.Proxy = func(req *http.Request) (*url.URL, error) { return config.Proxy(req.URL) }
		t.DialContext, t.OnProxyConnectResponse = d.dialProxy, judgeTunnel
		t.TLSClientConfig, t.TLSHandshakeTimeout = d.tls.Clone(), config.ConnectTimeout
		return t
	}
	t.DialContext, t.DialTLSContext = d.dial, d.dialTLS(protocolHTTP2, "http/1.1")
	if r.http1 {
		t.DialTLSContext = d.dialTLS("http/1.1")
	}
	return t
}

func (all transports) closeIdle() {
	for _, t := range all {
		t.CloseIdleConnections()
	}
}

var errProxyCredentials = errors.New("the proxy answered 407: it wants a user name and a password, or other ones")

func judgeTunnel(_ context.Context, _ *url.URL, connect *http.Request, resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return errProxyCredentials
	}
	f := permanent(core.ConnectError, "the proxy answered %d when asked for %s", resp.StatusCode, connect.Host).at(handshake)
	f.transient = hostpolicy.IsTransient(resp.StatusCode)
	return f
}

// route checks the target's address, before any wait, and says how to get there.
func (f *Fetcher) route(ctx context.Context, to weburl.Target, u *url.URL) (r route, err error) {
	if f.config.Proxy != nil {
		proxy, err := f.config.Proxy(u)
		if err != nil {
			return r, fmt.Errorf("choose a proxy: %w", err)
		}
		r.proxied = proxy != nil
	}
	var wait time.Duration
	if r.http1, wait, err = f.origins.admit(to); err == nil && wait > 0 {
		err = sleep(ctx, wait)
	}
	if err != nil {
		return r, err
	}
	switch guard := f.dialer.guard; {
	case !r.proxied:
		_, err = f.dialer.permitted(ctx, to.Host)
	case !guard.allowAll:
		// The proxy may pick any of the addresses, and may know a name that we do not.
		addresses, _ := f.dialer.names.resolve(ctx, to.Host)
		if i := slices.IndexFunc(addresses, guard.refuses); i >= 0 {
			err = blocked(addresses[i])
		}
	}
	return r, err
}
