package httpfetch

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
)

// unreachableLifetime is how long a robots.txt that kept failing is not asked for.
const unreachableLifetime = time.Minute

// errRobotsKnown ends the chain of a robots.txt that leads to one in the cache.
var errRobotsKnown = errors.New("the robots.txt is that of another origin")

// checkRobots fails unless the robots.txt of the chain's present hop allows it.
func (d *download) checkRobots(ctx context.Context) error {
	f, to := d.fetcher, d.at
	if d.forRobots {
		return d.adoptRobots()
	}
	if f.config.IgnoreRobots {
		return nil
	}
	file, err := f.robots.Get(ctx, to.Origin(), func(old robots.File) robots.File { return d.fetchRobots(ctx, old.Failed) })
	switch {
	case err != nil:
		return err
	case file.Failed != nil:
		d.result.Status = file.Failed.Status
		if _, ok := failure.As(file.Failed.Err); ok && file.Failed.Tried && d.result.FetchedAt.IsZero() {
			// The attempts at the file stand in for those that the URL never had.
			d.result.FetchedAt = time.Now()
			if d.queue == nil {
				d.result.Attempts = file.Failed.Attempts
			}
		}
		return file.Failed.Err
	case !file.Rules.Allows(to.Resource):
		return failure.Permanent(core.RobotsDenied, "the robots.txt of %s forbids it", to.Authority).At(failure.Untried)
	}
	return nil
}

// atOtherRobots reports whether the chain of a robots.txt is at that of another
// origin, as when a site redirects everything to https or to a CDN.
func (d *download) atOtherRobots() bool {
	return d.at.Resource == robots.Path && !d.at.SameOrigin(d.start)
}

func (d *download) adoptRobots() error {
	if d.forRobots && d.atOtherRobots() {
		if file, known := d.fetcher.robots.Known(d.at.Origin()); known {
			d.adopted = &file
			return errRobotsKnown
		}
	}
	return nil
}

// fetchRobots gets the file of the chain's present hop. last is the fetch before, if that failed.
func (d *download) fetchRobots(ctx context.Context, last *robots.Failed) robots.File {
	f, body := d.fetcher, &robots.Body{}
	sub := f.newDownload(core.Request{Queue: d.queue}, body)
	sub.start, sub.home, sub.forRobots, sub.foreign = d.at, d.home, true, !d.at.SameOrigin(d.start)
	sub.start.Resource = robots.Path
	sub.inherited, sub.stays = slices.Clone(d.visited), !d.mayLeave
	if last != nil && (d.queue != nil || isDeferred(last.Err)) {
		sub.result.Attempts, sub.note = last.Attempts, readNote(last.Resume, sub.start)
	}
	before := sub.result.Attempts
	err := sub.retry(ctx)
	// Having begun at the host, the URL stays for its turn there.
	d.permit.Tolerance.LeavesCrowds = false

	file := sub.robotsFile(ctx, body.Data, err)
	if file.Failed != nil {
		file.Failed.Tried = sub.result.Attempts > before
		return file
	}
	f.origins.answered(sub.start)
	f.obeyCrawlDelay(sub.start.Host, file)
	if sub.atOtherRobots() && sub.adopted == nil && sub.result.Status/100 != 3 {
		f.obeyCrawlDelay(sub.at.Host, file)
		f.robots.Offer(sub.at.Origin(), file)
	}
	return file
}

func (f *Fetcher) obeyCrawlDelay(host string, file robots.File) {
	if file.Rules.CrawlDelay > 0 {
		f.pacer.SetCrawlDelay(host, file.Rules.CrawlDelay)
	}
}

// robotsFile judges how the download of a robots.txt ended, by RFC 9309, section 2.3.1.
func (d *download) robotsFile(ctx context.Context, body []byte, err error) robots.File {
	status := d.result.Status
	failedWith := func(err error) robots.File {
		failed := &robots.Failed{Err: err, Attempts: d.result.Attempts}
		if status/100 != 2 {
			failed.Status = status
		}
		if isDeferred(err) {
			failed.Resume = d.writeNote(true)
		}
		return robots.File{Failed: failed}
	}

	switch failed, isFailure := failure.As(err); {
	case d.adopted != nil:
		return *d.adopted
	case err == nil || errors.Is(err, robots.ErrFull):
		return robots.File{Rules: robots.Parse(body, d.fetcher.config.UserAgent), Expires: time.Now().Add(robots.Lifetime)}
	case ctx.Err() != nil:
		return failedWith(ctx.Err())
	case !isFailure:
		return failedWith(err)
	case d.pause != nil && d.mayRetry():
		return failedWith(d.pause)
	case status != http.StatusTooManyRequests && status/100 == 4 && (!failed.Transient || !d.mayRetry()),
		status/100 == 2 && failed.Outcome == core.HTTPError, // a bot challenge, which others send as a 403
		status/100 == 3 && !failed.Transient && failed.Outcome != core.HostDown && failed.Outcome != core.RobotsUnreachable:
		return robots.File{Expires: time.Now().Add(robots.Lifetime)}
	default:
		// For a queue, the origin is down until its breaker says that patience has ended.
		cause := d.robotsFailure(failed)
		cause.Transient = cause.Transient && d.queue != nil
		file := failedWith(cause.At(failure.Untried))
		if status != 0 && !cause.Transient {
			file.Expires = time.Now().Add(unreachableLifetime)
		}
		return file
	}
}

// robotsFailure is what the failure of a robots.txt means for its origin's URLs. If
// the host itself is out of reach, that is their result.
func (d *download) robotsFailure(failed *failure.Error) *failure.Error {
	cause := *failed
	if d.result.Status != 0 {
		cause.Outcome, cause.Reason = core.RobotsUnreachable, "the robots.txt of "+d.start.Authority+" could not be read: "+failed.Reason
	}
	return &cause
}
