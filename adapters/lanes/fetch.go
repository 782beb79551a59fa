package lanes

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/hostpolicy"
)

// mismatchWait is how long the first retry of a body with a wrong checksum waits.
const mismatchWait = 500 * time.Millisecond

// errKeptWaiting drops a download that may have failed only because its body had to
// wait for memory. The core offers it again.
var errKeptWaiting = errors.New("the body waited for memory")

func (c *Config) checksumOf(entry core.Entry, rows Output) (string, error) {
	if c.ChecksumColumn == "" {
		return "", nil
	}
	return rows.Cell(entry, c.ChecksumColumn)
}

// ending is a [Finished] without its entry, which the state has.
type ending struct {
	Result  core.Result
	Body    *spool.Body
	Earlier *results.Earlier
}

// held is about how much memory or disk it takes.
func (f *ending) held() int64 {
	bytes := int64(resultBytes)
	if f.Body != nil {
		bytes += f.Body.Held()
	}
	for r := f.Result.Redirect; r != nil; r = r.Before {
		bytes += resultBytes + int64(len(r.Body))
	}
	return bytes
}

// fetch runs one download. After an error, f has no body.
func (l *Lane) fetch(j *job, f *ending) error {
	config, request, result := l.pool.config.Load(), &j.request, &f.Result
	sum, err := checksum.Parse(j.checksum)
	if err != nil {
		// No body could pass, so the host is spared the request.
		*result = core.Result{Outcome: core.ChecksumMismatch, Attempts: request.Attempts, Error: err.Error()}
		return nil
	}
	earlier, err := config.earlierOf(request.URL)
	if err != nil {
		return err
	}
	if mayTrust(earlier, sum) {
		request.Known = earlier.Version
	}
	if request.HeadersOnly {
		err = l.check(config, request, result)
	} else {
		f.Body, err = l.download(config, request, sum, result)
	}
	if err == nil && result.Outcome == core.NotModified && result.SHA256 != [sha256.Size]byte{} {
		earlier = repeated(result, earlier, sum)
	}
	if err == nil && earlier != nil && (result.Outcome == core.NotModified || result.Measured() && result.SHA256 == earlier.SHA256) {
		unchanged(result, earlier)
		f.Earlier = earlier
		f.dropBody(false)
	}
	if err == nil {
		err = l.prepare(config, request.URL, f)
	}
	if err == nil && !result.Outcome.Success() {
		// A failure beside a cancellation may well be its doing.
		err = l.ctx.Err()
	}
	if err != nil {
		f.dropBody(true)
	}
	return err
}

// dropBody keeps what can be resumed if the URL may come back.
func (f *ending) dropBody(mayComeBack bool) {
	switch {
	case f.Body == nil:
	case mayComeBack:
		f.Body.Suspend()
	default:
		f.Body.Release()
	}
	f.Body = nil
}

// nowhere is the sink of a fetcher that may know nothing of HeadersOnly.
type nowhere struct{}

func (nowhere) Write(p []byte) (int, error) { return len(p), nil }
func (nowhere) Rewind() error               { return nil }

// check is a download without a body, which no size can fail.
func (l *Lane) check(config *Config, request *core.Request, result *core.Result) (err error) {
	request.MaxBody = 0
	*result, err = config.Fetcher.ProcessURL(l.ctx, *request, nowhere{})
	result.Unread = true
	return err
}

// download returns the body of an OK result, or that of an error answer for an archive.
func (l *Lane) download(config *Config, request *core.Request, sum checksum.Sum, result *core.Result) (*spool.Body, error) {
	if config.Prepare == nil {
		return l.receive(config, request, sum, result)
	}
	errorBody := l.pool.spool.New(l.ctx, spool.Terms{URL: request.URL, Limit: request.MaxBody})
	request.ErrorBody = errorBody
	body, err := l.receive(config, request, sum, result)
	sinkErr := errorBody.Finish()
	if x := result.Exchange; err == nil && sinkErr == nil && result.Outcome == core.HTTPError && x != nil && x.Status != 0 && x.Status/100 != 2 {
		return errorBody, nil
	}
	errorBody.Release()
	if errors.Is(sinkErr, spool.ErrTooLarge) {
		return body, err
	}
	return body, cmp.Or(err, sinkErr)
}

// receive returns a body only if the outcome is OK.
func (l *Lane) receive(config *Config, request *core.Request, sum checksum.Sum, result *core.Result) (_ *spool.Body, err error) {
	body := l.pool.spool.New(l.ctx, spool.Terms{URL: request.URL, Limit: request.MaxBody, Accept: config.Accept, Checksum: sum})
	*result, err = config.Fetcher.ProcessURL(l.ctx, *request, body)

	// The sink knows best what happened to it, whatever the fetcher made of that.
	sinkErr := body.Finish()
	if sinkErr == nil && err == nil && result.Outcome == core.OK {
		sinkErr = body.Accepted(result.ContentType)
	}
	switch {
	case errors.Is(sinkErr, spool.ErrTooLarge):
		result.Outcome, result.Deferral, err = core.TooLarge, nil, nil
		result.Error = fmt.Sprintf("the body is over %d bytes", request.MaxBody)
	case errors.Is(sinkErr, core.ErrRejected):
		result.Outcome, result.Deferral, result.Error, err = core.Rejected, nil, sinkErr.Error(), nil
	case sinkErr != nil:
		err = sinkErr
	case body.Waited() >= time.Second && brokeOff(result):
		err = errKeptWaiting
	}
	if err != nil || result.Outcome != core.OK {
		body.Suspend() // if the URL has ended, its runtime deletes the part
		return nil, err
	}
	if mismatch := body.Verified(); mismatch != nil {
		body.Release()
		l.distrust(config, request, result, mismatch)
		return nil, nil
	}
	result.Size, result.SHA256, result.Unread = body.Size(), body.SHA256(), false
	if body.Recycle() {
		return nil, nil
	}
	return body, nil
}

// distrust turns a result that is OK into a retry, or into a mismatch if none is left.
func (l *Lane) distrust(config *Config, request *core.Request, result *core.Result, mismatch error) {
	result.Attempts, result.Exchange = max(result.Attempts, request.Attempts+1), nil
	if result.Attempts > config.Retries {
		result.Outcome, result.Error = core.ChecksumMismatch, mismatch.Error()
		return
	}
	if result.Outcome = ""; result.Deferral == nil {
		wait := hostpolicy.Backoff(mismatchWait, result.Attempts, rand.Float64())
		result.Deferral = &core.Deferral{Host: l.host, Until: time.Now().Add(wait), Cause: core.Retry, Answered: result.FetchedAt}
	}
}

// prepare makes a download ready for its archive, or drops what only that would want.
func (l *Lane) prepare(config *Config, url string, f *ending) error {
	if config.Prepare == nil || f.Result.Unread {
		f.Result.Exchange, f.Result.Redirect = nil, nil // heads would be most of what is held until the commit
		return nil
	}
	if f.Body == nil {
		return nil
	}
	// It counts already, or downloads could outrun their preparing until the disk is full.
	held := f.Body.Held()
	l.pool.heldBytes.Add(held)
	defer l.pool.heldBytes.Add(-held)
	return config.Prepare(l.ctx, Finished{Entry: core.Entry{URL: url}, Result: f.Result, Body: f.Body})
}

// brokeOff reports whether a body may have ended early, for good or until a retry.
func brokeOff(r *core.Result) bool {
	return r.Outcome == core.Truncated || r.Outcome == core.Timeout || r.Deferral != nil && r.Deferral.Cause == core.Retry
}
