// Package fake has the stand-ins that the adapters' tests share.
package fake

import (
	"context"
	"io"

	"github.com/urlflow/urlflow/core"
)

// Fetcher is a function as a [core.Fetcher].
type Fetcher func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error)

// ProcessURL implements [core.Fetcher].
func (f Fetcher) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	return f(ctx, req, body)
}

// Echo answers a URL with its own text.
func Echo(_ context.Context, req core.Request, body core.Sink) (core.Result, error) {
	_, err := io.WriteString(body, req.URL)
	return core.Result{Outcome: core.OK, Status: 200, Attempts: req.Attempts + 1}, err
}

// Hang answers only when it is cancelled.
func Hang(ctx context.Context, _ core.Request, _ core.Sink) (core.Result, error) {
	<-ctx.Done()
	return core.Result{}, ctx.Err()
}

// Rate is the same rate for every host.
func Rate(perSecond float64) func(string) float64 { return func(string) float64 { return perSecond } }
