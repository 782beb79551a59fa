package httpfetch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/urlflow/urlflow/core"
)

const maxRedirects = 10

// download is one call of [Fetcher.ProcessURL]. An error of its methods is the
// URL's own if it is a *failure, and a fault of this machine otherwise.
type download struct {
	fetcher *Fetcher
	start   target
	sink    core.Sink
	maxBody int64
	turn    turn
	// dirty is set while the sink holds bytes of an attempt.
	dirty bool
	// result describes the latest attempt, but for its outcome.
	result core.Result
}

func (d *download) run(ctx context.Context, rawURL string) (err error) {
	if d.start, err = parseTarget(rawURL); err != nil {
		return permanent(core.InvalidURL, "%v", err)
	}
	return d.retry(ctx)
}

// attempt follows the chain of redirects from u, the URL of d.start, to its end.
func (d *download) attempt(ctx context.Context, u *url.URL) error {
	if d.dirty {
		if err := d.sink.Rewind(); err != nil {
			return fmt.Errorf("discard a partial body: %w", err)
		}
		d.dirty = false
	}
	d.result = core.Result{Attempts: d.result.Attempts + 1}

	at := d.start
	for redirects := 0; ; redirects++ {
		location, err := d.hop(ctx, at, u)
		if err != nil || location == "" {
			return err
		}
		if redirects == maxRedirects {
			return permanent(core.TooManyRedirects, "the redirects did not end after %d hops", maxRedirects)
		}
		if at, err = at.resolve(location); err != nil {
			return permanent(core.BadResponse, "a redirect cannot be followed: %v", err)
		}
		u, d.result.FinalURL = at.url(), at.String()
	}
}

// hop makes one request, and returns the Location if the answer is a redirect.
// It holds nothing of the pacer afterwards, so chains cannot deadlock.
func (d *download) hop(ctx context.Context, to target, u *url.URL) (location string, err error) {
	if err := d.turn.begin(ctx, to.host); err != nil {
		return "", err
	}
	defer d.turn.end()
	if d.result.FetchedAt.IsZero() {
		d.result.FetchedAt = time.Now()
	}

	r := newRequest(ctx, &d.turn, &d.fetcher.config, d.result.Duration)
	defer func() { d.result.Duration = r.finish() }()
	header := d.fetcher.requestHeader()
	resp, err := r.roundTrip(d.fetcher.transport, u, header)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()

	d.result.Status = resp.StatusCode
	d.result.ContentType = resp.Header.Get("Content-Type")
	d.result.Exchange = &core.Exchange{URL: to.String(), RequestHeader: header, ResponseHeader: resp.Header}
	if resp.StatusCode/100 == 2 {
		return "", d.save(r, resp)
	}
	discard(r, resp)
	if location = redirectLocation(resp); location == "" {
		return "", statusFailure(resp.StatusCode)
	}
	return location, nil
}

func redirectLocation(resp *http.Response) string {
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return resp.Header.Get("Location")
	default:
		return ""
	}
}
