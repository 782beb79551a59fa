package httpfetch

import (
	"context"
	"slices"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// download is one call of [Fetcher.ProcessURL], or one fetch of a robots.txt. An
// error of its methods is the URL's own if it is a [failure.Error], a reason to come
// back later if it is a [pace.HeldError], and a fault of this machine otherwise.
type download struct {
	fetcher       *Fetcher
	start         weburl.Target
	authorization string
	// home is the host of the URL as given.
	home string
	// queue is nil if waits are to be sat out here.
	queue *core.Queue
	note  note
	// triedBefore is the number of tries that earlier calls spent.
	triedBefore int
	// stays is set if it must not leave a crowd, at any hop.
	stays bool
	// delayed is how long it has waited here because redirects asked it to.
	delayed time.Duration

	forRobots bool
	// foreign is set if a redirect led to start, which then gets no secrets.
	foreign bool
	// inherited has the hosts that the chain which wants the robots.txt has been to.
	inherited []string
	adopted   *robots.File

	sink    core.Sink
	maxBody int64
	// These are the request's.
	headersOnly bool
	known       core.Version
	errorBody   core.Sink

	partial partial
	// smallShares counts the attempts that brought the body only a little further.
	smallShares int

	// spare outlasts the download.
	spare  *http1.Spare
	permit permit
	// trial is set while it makes one, or has a 403 that awaits another's.
	trial *trial
	// firstErr is the failure of the first attempt, until the retrying client has seen it.
	firstErr error
	attempt
}

// attempt is the state of the latest chain of requests.
type attempt struct {
	// result lacks only the outcome.
	result core.Result
	// at is the present hop, which hops redirects led to through the hosts in visited.
	at      weburl.Target
	hops    int
	visited []string
	// redirectStatus is that of the last redirect.
	redirectStatus int
	// due is zero unless that redirect had a Retry-After, which ends then.
	due time.Time
	// hopBegan is when the request of the present hop did.
	hopBegan time.Time
	// asksForRest is set if that request is for the rest of the partial body.
	asksForRest bool
	// asksIfModified is set if it is conditional, and asksForHead if it is a HEAD.
	asksIfModified, asksForHead bool
	// usedHead is set if the chain has made one, before a wait or since.
	usedHead bool
	// asksForWhole is set once a request for the rest has failed. The part stays until a body comes.
	asksForWhole bool
	// mayLeave is set if the URL may be deferred for a crowd at the present hop.
	mayLeave bool
	cookies  cookies
	// resumed is set if the chain began at a stored hop, and lostCookies if it had some
	// before that.
	resumed, lostCookies bool
	// goesOn is set if the chain is followed again for the rest of a body that broke off.
	goesOn bool
	// pause is set if the answer had a Retry-After.
	pause *pace.HeldError
	// originFailed is set if the attempt's failure may be that of the whole origin.
	originFailed bool
}

func (f *Fetcher) newDownload(req core.Request, sink core.Sink) *download {
	d, ok := f.downloads.Get().(*download)
	if !ok {
		d = &download{spare: new(http1.Spare)}
	}
	d.fetcher, d.queue, d.sink, d.maxBody = f, req.Queue, sink, req.MaxBody
	d.headersOnly, d.known, d.errorBody, d.result.Attempts = req.HeadersOnly, req.Known, req.ErrorBody, req.Attempts
	d.permit.Pacer, d.permit.Urgent, d.permit.of = f.pacer, req.Queue != nil && req.Queue.Urgent, d
	return d
}

// recycle is the last use of a download. Its memory is still in the processor's cache,
// as new memory would not be.
func (f *Fetcher) recycle(d *download) {
	*d = download{spare: d.spare}
	f.downloads.Put(d)
}

// prepare reads the URL, and what was stored of earlier calls.
func (d *download) prepare(rawURL string) (err error) {
	if d.start, d.authorization, err = weburl.Parse(rawURL); err != nil {
		return failure.Permanent(core.InvalidURL, "%v", err)
	}
	d.home = d.start.Host
	if d.queue != nil {
		d.note = readNote(d.queue.Resume, d.start)
		d.triedBefore = d.tries()
		d.fetcher.origins.restore(d.queue.Outage)
	}
	return nil
}

// try makes an attempt. It counts as one unless it is held back, ends before anything
// is tried, or has brought a body further than any before it.
func (d *download) try(ctx context.Context) error {
	number, reached := d.result.Attempts+1, d.partial.size
	err := d.walk(ctx, number)
	if err != nil && d.usedHead {
		err = d.walkAgainWithGet(ctx, err)
	}
	if d.advanced(err, reached) {
		err = d.fetchRest(ctx, err)
	}

	failed, isFailure := failure.As(err)
	switch {
	case !d.goesOn && (isDeferred(err) || isFailure && failed.Stage == failure.Untried && d.result.FetchedAt.IsZero()):
		d.result.Attempts--
	case d.goesOn && (isDeferred(err) || isFailure && failed.Transient) && d.brokeRecord():
		d.restoreRetries()
	}
	if isFailure && ctx.Err() == nil {
		d.blame(failed)
	}
	return err
}

// walk follows the chain once, from a stored hop if it has one that is of use.
func (d *download) walk(ctx context.Context, number int) (err error) {
	d.begin(number)
	if d.resumed = d.resume(); d.resumed {
		err = d.follow(ctx)
	}
	if d.resumed && d.mustRestart(err) {
		d.begin(number)
		d.note.Restarted = true
	}
	if !d.resumed {
		err = d.follow(ctx)
	}
	return err
}

// begin puts the download at the start of its chain.
func (d *download) begin(number int) {
	d.attempt = attempt{}
	d.result.Attempts, d.at, d.visited = number, d.start, slices.Clip(d.inherited)
}

// follow goes along the chain of redirects from d.at to its end.
func (d *download) follow(ctx context.Context) error {
	for {
		location, err := d.visit(ctx)
		if err != nil || location == "" {
			return err
		}
		if d.lostCookies {
			return errLostCookies
		}
		d.hops++
		next, err := answer.Follow(d.at, location, d.hops)
		if err != nil {
			return err
		}
		d.visited = append(d.visited, d.at.Host)
		d.at, d.result.FinalURL = next, next.String()
		d.redirectStatus = d.result.Status
	}
}

// visit makes the present hop, and returns the Location if it is a redirect.
func (d *download) visit(ctx context.Context) (location string, err error) {
	if err := d.awaitHop(ctx); err != nil {
		return "", err
	}
	again := d.goesOn || slices.Contains(d.visited, d.at.Host)
	d.mayLeave = d.canLeave()
	d.permit.Tolerance = pace.Tolerance{Interval: d.toleratedInterval(again), LeavesCrowds: d.mayLeave && !again}
	if d.at.Host != d.start.Host {
		d.admitted(true)
		if d.mayLeave {
			if err := d.adoptRobots(); err != nil {
				return "", err
			}
			leave, err := d.joinCrowd(ctx)
			if err != nil {
				return "", err
			}
			defer leave()
		}
	}
	if err := d.checkRobots(ctx); err != nil {
		return "", err
	}
	return d.hop(ctx)
}

// canLeave reports whether the URL can be deferred and come back to the present hop.
func (d *download) canLeave() bool {
	return d.queue != nil && !d.stays && (d.hops == 0 || d.canStoreHop())
}

// toleratedInterval is the longest time between a host's requests that the chain
// waits out. One that came back later might have to begin again, and could then
// never get past a second hop to the same host.
func (d *download) toleratedInterval(again bool) time.Duration {
	const underWay = 12
	switch {
	case again:
		return pace.MaxDelay
	case len(d.visited) > 0:
		return underWay * min(d.fetcher.config.MaxWait, pace.MaxDelay/underWay)
	}
	return d.fetcher.config.MaxWait
}

// admitted tells the runtime, which may then start the host's next URL.
func (d *download) admitted(more bool) {
	if d.queue != nil && d.queue.Admitted != nil && !d.forRobots {
		d.queue.Admitted(more)
	}
}
