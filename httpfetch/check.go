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
	return d.headersOnly && !d.note.HeadFailed && d.result.Attempts <= 1 && !d.fetcher.transport.FailsHead(d.at)
}

// walkAgainWithGet follows an attempt that has ended with err, if a GET might end otherwise.
// Servers refuse a HEAD with any status, by silence, and by a redirect to an error page.
func (d *download) walkAgainWithGet(ctx context.Context, err error) error {
	failed, ok := failure.As(err)
	if !ok || failed.Stage > failure.Unanswered && d.hops == 0 || failed.Outcome == core.RobotsDenied && d.hops == 0 ||
		d.pause != nil || d.result.Status == http.StatusTooManyRequests || ctx.Err() != nil {
		return err
	}
	at := d.lastHead
	d.note.HeadFailed = true
	if err = d.walk(ctx, d.result.Attempts); err == nil {
		d.fetcher.transport.AvoidHead(at)
	}
	return err
}

// doubtsMethod reports whether an answer may say only that the server knows no HEAD. It is
// not held against the server: the GET that follows will tell.
func (d *download) doubtsMethod(resp *http.Response) bool {
	return d.asksForHead && resp.StatusCode >= http.StatusBadRequest && resp.StatusCode != http.StatusTooManyRequests &&
		answer.Field(resp.Header, "Retry-After") == ""
}
