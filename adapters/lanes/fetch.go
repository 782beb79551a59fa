package lanes

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/checksum"
	"github.com/urlflow/urlflow/adapters/internal/spool"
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

// fetch runs one download. The body is nil unless the outcome is OK.
func (l *Lane) fetch(j *job, result *core.Result) (*spool.Body, error) {
	config, request := l.pool.config.Load(), &j.request
	sum, err := checksum.Parse(j.checksum)
	if err != nil {
		// No body could pass, so the host is spared the request.
		*result = core.Result{Outcome: core.ChecksumMismatch, Attempts: request.Attempts, Error: err.Error()}
		return nil, nil
	}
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
	if err == nil && result.Outcome == core.OK {
		if mismatch := body.Verified(); mismatch != nil {
			body.Release()
			l.distrust(config, request, result, mismatch)
		} else if err = l.prepare(config, request.URL, result, body); err == nil {
			return body, nil
		}
	}
	// If the URL has ended, its runtime deletes the part.
	body.Suspend()
	if err == nil {
		// A failure beside a cancellation may well be its doing.
		err = l.ctx.Err()
	}
	return nil, err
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

// prepare completes a result that is OK.
func (l *Lane) prepare(config *Config, url string, result *core.Result, body *spool.Body) error {
	result.Size, result.SHA256 = body.Size(), body.SHA256()
	if config.Prepare == nil {
		result.Exchange = nil // its head would be most of what is held until the commit
		return nil
	}
	// It counts already, or downloads could outrun their preparing until the disk is full.
	held := body.Held()
	l.pool.heldBytes.Add(held)
	defer l.pool.heldBytes.Add(-held)
	return config.Prepare(l.ctx, Finished{core.Entry{URL: url}, *result, body})
}

// brokeOff reports whether a body may have ended early, for good or until a retry.
func brokeOff(r *core.Result) bool {
	return r.Outcome == core.Truncated || r.Outcome == core.Timeout || r.Deferral != nil && r.Deferral.Cause == core.Retry
}
