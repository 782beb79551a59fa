package httpfetch

import (
	"context"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
)

// A server that drips must not hold a URL for ever. An attempt that brings less than
// fairShare is free only if it broke off by itself, and only maxSmallShares times.
const fairShare, maxSmallShares = 64 << 10, 100

// takeUpPartial asks the sink for what an earlier call has left.
func (d *download) takeUpPartial() error {
	sink, ok := d.sink.(core.ResumableSink)
	if !ok {
		return nil
	}
	d.partial.size, d.partial.head = sink.Resume()
	// That call may have had other settings.
	if d.partial.size > 0 && (d.decodesFrom([]string{d.partial.head.Version.ContentEncoding}) || d.fetcher.headers.private.Fields["Range"] != nil) {
		return d.rewind()
	}
	return nil
}

// leavePartial empties the sink unless the URL will come back from a queue. A wrapping
// fetcher may otherwise write another body behind a part that it does not know of.
func (d *download) leavePartial() error {
	if d.result.Outcome.Success() || !d.partial.resumable() || d.result.Outcome == "" && d.queue != nil {
		return nil
	}
	return d.rewind()
}

// headOf describes the body of a 2xx answer as the sink will get it. asked is the user's Range.
func (d *download) headOf(resp *http.Response, asked string) core.Head {
	head := core.Head{ContentType: d.result.ContentType}
	if d.decodes(resp) {
		return head
	}
	head.Size = max(resp.ContentLength, 0)
	if resp.StatusCode == http.StatusOK && asked == "" && !d.forRobots && resp.Header["Content-Range"] == nil {
		head.Version = versionOf(d.at.String(), resp.Header)
	}
	return head
}

func (d *download) announce(head core.Head) {
	d.partial.head = head
	if sink, ok := d.sink.(core.ResumableSink); ok {
		sink.Announce(head)
	}
}

// advanced reports whether an attempt failed in a body that can be resumed, and got
// further there than reached.
func (d *download) advanced(err error, reached int64) bool {
	failed, ok := failure.As(err)
	if !ok || !failed.Transient || !d.partial.resumable() || d.partial.size <= reached {
		return false
	}
	if d.partial.size-reached >= fairShare {
		return true
	}
	d.smallShares++
	return failed.Outcome == core.Truncated && d.smallShares <= maxSmallShares
}

// brokeRecord reports whether the body has come well beyond where it was at any earlier
// wait. To go by the part alone would never end with a sink that does not keep it.
func (d *download) brokeRecord() bool {
	return d.queue != nil && d.partial.resumable() && d.partial.size-d.note.Reached >= fairShare
}

// restoreRetries takes back the attempts that have failed since the body began, or a few
// bad moments in a day would end a large file.
func (d *download) restoreRetries() {
	if d.note.Reached == 0 {
		d.note.Before = d.result.Attempts - 1
	}
	d.result.Attempts, d.note.Reached = d.note.Before, d.partial.size
	d.note.Probes = min(d.note.Probes, d.note.Before)
	d.triedBefore = d.tries()
}

// mayRefuseRanges reports whether a request for the rest has failed in a way that would end
// the URL, and that a request for the whole might not meet. Firewalls and download scripts
// refuse a Range with any status, or by closing the connection.
func (d *download) mayRefuseRanges(err error) bool {
	switch failed, ok := failure.As(err); {
	case !ok || failed.Stage > failure.Unanswered || d.pause != nil:
		return false
	case failed.Transient:
		return d.result.Attempts > d.fetcher.config.Retries && !d.brokeRecord()
	default:
		return failed.Outcome == core.HTTPError || failed.Outcome == core.BadResponse
	}
}

// fetchRest goes on with an attempt whose body broke off with an error, for as long as
// that brings it further. It follows the whole chain again, since a signed hop may have expired.
func (d *download) fetchRest(ctx context.Context, broke error) error {
	for began, spent := d.result.FetchedAt, d.result.Duration; ; spent += d.result.Duration {
		if ctx.Err() != nil {
			return broke
		}
		last, reached := d.attempt, d.partial.size
		d.fetcher.config.Logger.DebugContext(ctx, "resuming", "host", d.start.Host, "from", reached, "cause", broke.Error())
		d.begin(last.result.Attempts)
		d.goesOn = true
		switch err := d.follow(ctx); {
		case err == nil:
			d.result.FetchedAt, d.result.Duration = began, d.result.Duration+spent
			return nil
		case isDeferred(err) && !d.mayRetry() && !d.brokeRecord():
			// The sink may not keep the part, so a wait here has to cost an attempt.
			d.attempt = last
			return broke
		case !d.advanced(err, reached):
			return err
		default:
			broke = err
		}
	}
}

// saveRest appends the body of an answer to the partial one, and fails unless that is then whole.
func (d *download) saveRest(x *transport.Exchange, resp *http.Response) error {
	next, ok := d.partial.joins(resp)
	if !ok {
		return errNotTheRest
	}
	// The result, and an archive, describe the whole.
	head := d.partial.head
	head.Size, d.result.Status, d.result.ContentType = next.Total, http.StatusOK, head.ContentType
	if e := d.result.Exchange; d.archived() {
		e.Status = http.StatusOK
	}
	delete(resp.Header, "Content-Range")
	if delete(resp.Header, "Content-Length"); head.ContentType != "" {
		resp.Header.Set("Content-Type", head.ContentType)
	}
	if d.maxBody > 0 && next.Total > d.maxBody {
		return transport.TooLarge(d.maxBody)
	}
	d.announce(head)

	wire := x.Body(next.Size(), d.fetcher.pacer.Bandwidth())
	saved, err := d.copy(wire, wire)
	switch failed, _ := failure.As(err); {
	case failed != nil && failed.Outcome == core.TooLarge, err == nil && saved != next.Size() && resp.TransferEncoding != nil:
		return errNotTheRest // it is not the part that it says it is
	case failed != nil && failed.Outcome == core.Truncated, err == nil && d.partial.size < next.Total:
		return failure.Transient(core.Truncated, "the resumed body ended after %d of %d bytes", d.partial.size, next.Total)
	}
	return err
}
