package httpfetch

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const (
	robotsLifetime = 24 * time.Hour // RFC 9309, section 2.4
	// unreachableLifetime is how long a robots.txt that kept failing is not asked for.
	unreachableLifetime = time.Minute
	maxRobotsOrigins    = 1 << 16
	maxRobotsBytes      = 16 << 20
)

// robotsCache holds each origin's robots.txt. All who want it share one fetch.
type robotsCache struct {
	mu    sync.Mutex
	files *lru.Cache[*robotsFile]
	bytes int
}

// robotsFile is read-only once done is closed.
type robotsFile struct {
	done  chan struct{}
	rules robots.Rules
	// err is why there are no rules, and last the result of the last attempt.
	err     error
	last    struct{ attempts, status int }
	expires time.Time
	// bytes is what the cache has counted for it.
	bytes int
}

func newRobotsCache() *robotsCache {
	c := &robotsCache{}
	c.files = lru.New(maxRobotsOrigins, func(_ string, file *robotsFile) { c.bytes -= file.bytes })
	return c
}

// checkRobots fails unless the target's robots.txt allows it.
func (d *download) checkRobots(ctx context.Context, to weburl.Target) error {
	if d.forRobots || d.fetcher.config.IgnoreRobots {
		return nil
	}
	file, err := d.fetcher.robots.get(ctx, to, func(file *robotsFile) { d.fetchRobots(ctx, to, file) })
	switch {
	case err != nil:
		return err
	case file.err != nil:
		d.result.Status = file.last.status
		if !isDeferred(file.err) && file.last.attempts > 0 && d.result.FetchedAt.IsZero() {
			// The attempts at the file stand in for those that the URL never had.
			d.result.Attempts, d.result.FetchedAt = file.last.attempts, time.Now()
		}
		return file.err
	case !file.rules.Allows(to.Resource):
		return failure.Permanent(core.RobotsDenied, "the robots.txt of %s forbids it", to.Authority).At(failure.Untried)
	}
	return nil
}

// get calls fetch on this goroutine if the file is neither known nor on its way.
func (c *robotsCache) get(ctx context.Context, to weburl.Target, fetch func(*robotsFile)) (*robotsFile, error) {
	for origin := to.Origin(); ; {
		c.mu.Lock()
		file, known := c.files.Get(origin)
		if !known || wait.IsClosed(file.done) && time.Now().After(file.expires) {
			next := &robotsFile{done: make(chan struct{})}
			if known && isDeferred(file.err) {
				next.last = file.last
			}
			c.files.Remove(origin)
			c.files.Add(origin, next)
			c.mu.Unlock()
			fetch(next)
			c.keep(origin, next)
			return next, nil
		}
		c.mu.Unlock()

		if err := wait.Closed(ctx, file.done); err != nil {
			return nil, err
		}
		// If the download that fetched it was cancelled, another takes over.
		if !errors.Is(file.err, context.Canceled) && !errors.Is(file.err, context.DeadlineExceeded) {
			return file, nil
		}
	}
}

func (c *robotsCache) keep(origin string, file *robotsFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(file.done)
	if kept, _ := c.files.Peek(origin); kept == file {
		file.bytes = file.rules.Bytes()
		c.bytes += file.bytes
	}
	for c.bytes > maxRobotsBytes {
		c.files.RemoveOldest()
	}
}

// fetchRobots fills in the file by RFC 9309, section 2.3.1.
func (d *download) fetchRobots(ctx context.Context, to weburl.Target, file *robotsFile) {
	body := &robotsBody{}
	to.Resource = "/robots.txt"
	sub := d.fetcher.newDownload(body, 0, file.last.attempts)
	sub.start, sub.forRobots, sub.foreign = to, true, !to.SameOrigin(d.start)
	sub.visited, sub.inherited = slices.Clone(d.visited), len(d.visited)
	err := sub.retry(ctx)
	file.last.attempts = sub.result.Attempts
	status := sub.result.Status
	if status/100 != 2 {
		file.last.status = status
	}

	f, failed := failure.As(err)
	switch {
	case err == nil || errors.Is(err, errRobotsFull):
		file.rules, file.expires = robots.Parse(body.data, d.fetcher.config.UserAgent), time.Now().Add(robotsLifetime)
		if file.rules.CrawlDelay > 0 {
			d.fetcher.pacer.SetCrawlDelay(to.Host, file.rules.CrawlDelay)
		}
	case ctx.Err() != nil:
		file.err = ctx.Err()
	case !failed:
		file.err = err
	case sub.pause != nil && sub.mayRetry():
		file.err = sub.pause
	case status == 0:
		// The host itself is out of reach, which is then the result.
		file.err = failure.Permanent(f.Outcome, "%s", f.Reason).At(failure.Untried)
	case status != http.StatusTooManyRequests && (status/100 == 4 || status/100 == 3 && !f.Transient && f.Outcome != core.HostDown):
		file.expires = time.Now().Add(robotsLifetime)
	default:
		file.err = failure.Permanent(core.RobotsUnreachable, "the robots.txt of %s could not be read: %s", to.Authority, f.Reason).At(failure.Untried)
		file.expires = time.Now().Add(unreachableLifetime)
	}
}

var errRobotsFull = errors.New("the robots.txt goes on past what is read")

// robotsBody stops a download once it has more than will be parsed.
type robotsBody struct{ data []byte }

func (b *robotsBody) Write(p []byte) (int, error) {
	if b.data = append(b.data, p...); len(b.data) > robots.MaxBytes {
		return len(p), errRobotsFull
	}
	return len(p), nil
}

func (b *robotsBody) Rewind() error {
	b.data = nil
	return nil
}
