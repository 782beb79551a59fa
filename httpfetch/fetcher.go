package httpfetch

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/urlflow/urlflow/core"
)

// Fetcher downloads over HTTP. It is safe for concurrent use.
type Fetcher struct {
	config    Config
	pacer     *Pacer
	transport *http.Transport
	buffers   sync.Pool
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
	return &Fetcher{config: config, pacer: pacer, transport: newTransport(config)}, nil
}

// ProcessURL implements [core.Fetcher]. It reads the URL as [Host] does.
func (f *Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	if err := ctx.Err(); err != nil {
		return core.Result{}, err
	}
	d := &download{fetcher: f, sink: body, maxBody: req.MaxBody, turn: turn{pacer: f.pacer}}
	d.result.Attempts = req.Attempts

	err := d.run(ctx, req.URL)
	if err == nil {
		d.result.Outcome = core.OK
		return d.result, nil
	}
	if ctx.Err() != nil {
		return core.Result{}, ctx.Err()
	}
	failed, ok := errors.AsType[*failure](err)
	if !ok {
		return core.Result{}, err
	}
	d.result.Outcome, d.result.Error = failed.outcome, failed.Error()
	return d.result, nil
}

// Close closes the idle connections. Downloads that are under way run on.
func (f *Fetcher) Close() error {
	f.transport.CloseIdleConnections()
	return nil
}
