package httpfetch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/urlflow/urlflow/core/hostpolicy"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// retry makes attempts until one ends for good or is to be deferred, and returns that one's error.
func (d *download) retry(ctx context.Context) error {
	// Most downloads need one attempt, and are spared the client's cost.
	if d.firstErr = d.try(ctx); d.firstErr == nil {
		return nil
	}
	return d.retryWithClient(ctx)
}

// retryWithClient makes the download itself the client's transport. Its unit of
// retrying is thus a whole attempt, redirects and body included, and it cannot reach
// the shared connections, all of which it would close after a failure.
func (d *download) retryWithClient(ctx context.Context) error {
	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: d},
		RetryMax:     d.fetcher.config.Retries,
		CheckRetry:   d.checkRetry,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return d.backoff() },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	req := http.Request{Method: http.MethodGet, URL: d.start.URL(), Header: http.Header{}}
	resp, err := client.Do(&retryablehttp.Request{Request: req.WithContext(ctx)})
	if err == nil {
		return resp.Body.Close()
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// RoundTrip makes one attempt for the retrying client. The answer is in the
// result and the sink by then, so the response says only that it succeeded.
func (d *download) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := d.firstErr; err != nil {
		d.firstErr = nil
		return nil, err
	}
	if err := d.try(req.Context()); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: d.result.Status, Body: http.NoBody}, nil
}

func (d *download) checkRetry(ctx context.Context, _ *http.Response, err error) (bool, error) {
	failed, ok := failure.As(err)
	if !ok || !failed.Transient || d.pause != nil || !d.mayRetry() || ctx.Err() != nil {
		return false, nil
	}
	d.fetcher.config.Logger.DebugContext(ctx, "retrying", "host", d.start.Host, "attempts", d.result.Attempts, "cause", failed.Error())
	return d.retriesHere(), nil
}

// retriesHere reports whether the wait for the next attempt is sat out in memory.
// With a queue that is worth it only for the first, short one, of a URL that has no
// untried ones behind it.
func (d *download) retriesHere() bool {
	return d.queue == nil ||
		d.queue.Backlog <= 1 && d.result.Attempts == 1 && !d.forRobots && d.fetcher.origins.health(d.at).Action == hostpolicy.Go
}

// tries counts the attempts that are held against the URL.
func (d *download) tries() int { return d.result.Attempts - d.note.Probes }

func (d *download) mayRetry() bool { return d.tries() <= d.fetcher.config.Retries }

// backoff ignores the client's count, which lacks the attempts before a deferral.
func (d *download) backoff() time.Duration {
	return hostpolicy.Backoff(d.fetcher.config.RetryWait, d.result.Attempts, rand.Float64())
}
