package httpfetch

import (
	"context"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// usesHead reports whether the present hop is asked with a HEAD. Only a first attempt is,
// since any failure may be that of the method.
func (d *download) usesHead() bool {
	t := d.fetcher.transport
	return d.headersOnly && !d.note.HeadFailed && d.result.Attempts <= 1 && !t.FailsHead(d.start) && !t.FailsHead(d.at)
}

// walkAgainWithGet follows an attempt that has ended with err, if a GET might end otherwise.
// Servers refuse a HEAD with any status, by silence, and by a redirect to an error page.
func (d *download) walkAgainWithGet(ctx context.Context, err error) error {
	failed, ok := failure.As(err)
	// After a redirect, even the URL that failed may be one that only a HEAD is sent to.
	if !ok || ctx.Err() != nil || d.hops == 0 && (failed.Stage > failure.Unanswered || failed.Outcome == core.RobotsDenied ||
		d.pause != nil || d.result.Status == http.StatusTooManyRequests) {
		return err
	}
	culprit := d.at
	d.note.HeadFailed = true
	if err = d.walk(ctx, d.result.Attempts); err == nil {
		if d.at != culprit {
			culprit = d.start
		}
		d.fetcher.transport.AvoidHead(culprit)
	}
	return err
}

// doubtsMethod reports whether an answer may say only that the server knows no HEAD. It is
// not held against the server: the GET that follows will tell.
func (d *download) doubtsMethod(resp *http.Response) bool {
	return d.asksForHead && resp.StatusCode >= http.StatusBadRequest && resp.StatusCode != http.StatusTooManyRequests &&
		answer.Field(resp.Header, "Retry-After") == ""
}
