package httpfetch

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
	"github.com/urlflow/urlflow/httpfetch/internal/uplink"
)

// Fetcher downloads over HTTP. It is safe for concurrent use.
type Fetcher struct {
	config             Config
	headers            headers
	tags               hostpolicy.RobotsTags
	pacer              *pace.Pacer
	transport          *transport.Transport
	robots             *robots.Cache
	origins            *origins
	uplink             *uplink.Monitor
	buffers, downloads sync.Pool
}

var _ core.Fetcher = (*Fetcher)(nil)

// New returns a fetcher whose requests wait for the pacer.
func New(config Config, pacer *Pacer) (*Fetcher, error) {
	return newFetcher(config, pacer, new(net.Dialer).DialContext)
}

// newFetcher lets a test with a fake clock do without sockets.
func newFetcher(config Config, pacer *Pacer, dial func(ctx context.Context, network, address string) (net.Conn, error)) (*Fetcher, error) {
	if pacer == nil {
		return nil, errors.New("a fetcher needs a pacer")
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	f := &Fetcher{
		config: config, headers: newHeaders(config), pacer: pacer.pace,
		robots: robots.NewCache(), origins: newOrigins(), tags: hostpolicy.NewRobotsTags(config.UserAgent, config.DenyRobotsTags),
	}
	f.transport = transport.New(transport.Config{
		Timeout: config.Timeout, ConnectTimeout: config.ConnectTimeout, IdleTimeout: config.IdleTimeout, RetryWait: config.RetryWait,
		UserAgent: config.UserAgent, Proxy: config.Proxy, Insecure: config.Insecure, MaxConnections: config.MaxConnections, RootCAs: config.RootCAs,
		AllowNets: config.AllowNets, AllowPrivate: config.AllowPrivate, Resolver: config.Resolver, Dial: dial,
	})
	// What was learnt of hosts as an outage began is not to be trusted after it.
	f.uplink = uplink.New(f.transport.Reaches, 2*config.RetryWait, config.Logger, func() {
		f.origins.forget()
		f.transport.ForgetNames()
	})
	return f, nil
}

// ProcessURL implements [core.Fetcher]. It reads the URL as [Host] does.
//
// When a host asks for a pause, the result has a Deferral: call again after it,
// with the result's Attempts. A request with a Queue is deferred for other waits too.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	if err := ctx.Err(); err != nil {
		return core.Result{}, err
	}
	d := f.newDownload(req, body)
	defer f.recycle(d)
	err := d.prepare(req.URL)
	if err == nil {
		err = d.takeUpPartial()
	}
	if err == nil {
		err = d.retry(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return core.Result{}, ctx.Err()
	}
	if err := d.conclude(err); err != nil {
		return core.Result{}, err
	}
	if err := d.leavePartial(); err != nil {
		return core.Result{}, err
	}
	if d.queue != nil && d.queue.Backlog <= 1 && d.result.Deferral == nil {
		d.closeIdle()
	}
	return d.result, nil
}

// closeIdle follows a host's last URL. On a list of small hosts, idle connections would
// otherwise be most of the memory.
func (d *download) closeIdle() {
	d.fetcher.transport.CloseIdleTo(d.start)
	if d.at.Host == d.home && !d.at.SameOrigin(d.start) {
		d.fetcher.transport.CloseIdleTo(d.at)
	}
}

// Close closes the idle connections. Downloads that are under way run on.
func (f *Fetcher) Close() error {
	f.transport.Close()
	return nil
}
