package flowapp

import (
	"context"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
)

// limited stands between a lane and a fetcher that knows nothing of [core.Queue]. That
// fetcher gets no queue, and at most --host-concurrency calls at a time for a host.
type limited struct {
	fetcher core.Fetcher
	// calls is not the pacer of requests, which the fetcher may wait for in its turn.
	calls *httpfetch.Pacer
}

func (l limited) ProcessURL(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
	host, _ := httpfetch.Host(req.URL) // those that are no URL count as one host
	release, err := l.calls.Acquire(ctx, host)
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	req.Queue.Admitted(true)
	req.Queue = nil
	return l.fetcher.ProcessURL(ctx, req, body)
}
