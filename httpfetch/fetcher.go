package httpfetch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// Fetcher downloads over HTTP. It is safe for concurrent use.
type Fetcher struct {
	config     Config
	headers    headers
	pacer      *pace.Pacer
	dialer     *dialer
	transports transports
	robots     *robotsCache
	origins    *origins
	network    *network
	buffers    sync.Pool

	proxyWorked atomic.Bool
}

var _ core.Fetcher = (*Fetcher)(nil)

// New returns a fetcher whose requests wait for the pacer.
func New(config Config, pacer *Pacer) (*Fetcher, error) {
	if pacer == nil {
		return nil, errors.New("a fetcher needs a pacer")
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	f := &Fetcher{
		config: config, headers: newHeaders(config), pacer: pacer.pace,
		dialer: newDialer(config), robots: newRobotsCache(), origins: newOrigins(config),
	}
	f.transports = newTransports(config, f.dialer)
	// What was learnt of hosts as an outage began is not to be trusted after it.
	f.network = newNetwork(config, f.dialer, func() {
		f.origins.forget()
		f.dialer.names.forget()
	})
	return f, nil
}

// ProcessURL implements [core.Fetcher]. It reads the URL as [Host] does.
//
// When a host asks for a pause, the result has a Deferral: call again after it,
// with the result's Attempts.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	if err := ctx.Err(); err != nil {
		return core.Result{}, err
	}
	d := f.newDownload(body, req.MaxBody, req.Attempts)
	err := d.run(ctx, req.URL)
	if err == nil {
		d.result.Outcome = core.OK
		return d.result, nil
	}
	if ctx.Err() != nil {
		return core.Result{}, ctx.Err()
	}

	held, _ := errors.AsType[*pace.HeldError](err)
	if failed, ok := errors.AsType[*failure](err); ok {
		if held = failed.held; held == nil || !d.mayRetry() {
			d.result.Outcome, d.result.Error = failed.outcome, failed.Error()
		}
	} else if held == nil {
		return core.Result{}, err
	}
	if held != nil {
		d.result.Deferral = &core.Deferral{Host: held.Host, Until: held.Until}
	}
	return d.result, nil
}

// Close closes the idle connections. Downloads that are under way run on.
func (f *Fetcher) Close() error {
	f.transports.closeIdle()
	return nil
}
