package httpfetch

import (
	"context"
	"errors"
	"fmt"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const maxRedirects = 10

// download is one call of [Fetcher.ProcessURL], or one fetch of a robots.txt. An
// error of its methods is the URL's own if it is a *failure.Error, a reason to come back
// later if it is a *pace.HeldError, and a fault of this machine otherwise.
type download struct {
	fetcher       *Fetcher
	start         weburl.Target
	authorization string
	forRobots     bool
	// foreign is set if a redirect led to start, which then gets no secrets.
	foreign bool

	sink    core.Sink
	maxBody int64
	// dirty is set while the sink holds bytes of an attempt.
	dirty bool

	permit pace.Permit
	// visited has the hosts that the chain has been to. For a robots.txt, the
	// first inherited ones are those of the chain that wants it.
	visited   []string
	inherited int
	// cookies lasts for one chain, and is nil until that sets one.
	cookies *cookiejar.Jar
	// pause is set if the latest attempt was answered with a Retry-After.
	pause *pace.HeldError
	// firstErr is the failure of the first attempt, until the retrying client has seen it.
	firstErr error
	// result describes the latest attempt, but for its outcome.
	result core.Result
}

func (f *Fetcher) newDownload(sink core.Sink, maxBody int64, attempts int) *download {
	return &download{fetcher: f, sink: sink, maxBody: maxBody, permit: pace.Permit{Pacer: f.pacer}, result: core.Result{Attempts: attempts}}
}

func (d *download) run(ctx context.Context, rawURL string) (err error) {
	if d.start, d.authorization, err = weburl.Parse(rawURL); err != nil {
		return failure.Permanent(core.InvalidURL, "%v", err)
	}
	return d.retry(ctx)
}

// attempt counts as one unless it is held back, or ends before anything is tried.
func (d *download) attempt(ctx context.Context, u *url.URL) error {
	if d.dirty {
		if err := d.sink.Rewind(); err != nil {
			return fmt.Errorf("discard a partial body: %w", err)
		}
		d.dirty = false
	}
	d.result, d.cookies, d.pause = core.Result{Attempts: d.result.Attempts + 1}, nil, nil

	err := d.follow(ctx, u)
	if f, ok := failure.As(err); isDeferred(err) || ok && f.Stage == failure.Untried && d.result.FetchedAt.IsZero() {
		d.result.Attempts--
	}
	return err
}

// follow goes along the chain of redirects from u, the URL of d.start, to its end.
func (d *download) follow(ctx context.Context, u *url.URL) error {
	at := d.start
	d.visited = d.visited[:d.inherited]
	for {
		d.permit.Tolerance.Interval = d.toleranceFor(at.Host)
		if err := d.checkRobots(ctx, at); err != nil {
			return err
		}
		location, err := d.hop(ctx, at, u)
		if err != nil || location == "" {
			return err
		}
		if d.visited = append(d.visited, at.Host); len(d.visited)-d.inherited > maxRedirects {
			return failure.Permanent(core.TooManyRedirects, "the redirects did not end after %d hops", maxRedirects)
		}
		if at, err = at.Resolve(location); err != nil {
			return failure.Permanent(core.BadResponse, "a redirect cannot be followed: %v", err)
		}
		u, d.result.FinalURL = at.URL(), at.String()
	}
}

// toleranceFor is the longest time between a host's requests that the chain waits
// out. One that came back later would begin again: it would repeat its earlier
// hops, and could never get past a second hop to the same host.
func (d *download) toleranceFor(host string) time.Duration {
	const underWay = 12
	switch {
	case slices.Contains(d.visited, host):
		return pace.MaxDelay
	case len(d.visited) > 0:
		return underWay * min(d.fetcher.config.MaxWait, pace.MaxDelay/underWay)
	}
	return d.fetcher.config.MaxWait
}

func isDeferred(err error) bool {
	_, held := errors.AsType[*pace.HeldError](err)
	return held
}
