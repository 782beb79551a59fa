package httpfetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
)

// maxRedirectBody is far more than the line of HTML that a redirect has.
const maxRedirectBody = 16 << 10

// An error page holds one of its host's places, and changes no result. The size ends an endless
// one under a limit on bandwidth, whose waits are not on the clock.
const maxErrorTime, maxErrorBody = 3 * time.Second, 16 << 20

// capped is the lesser of a limit and the request's.
func (d *download) capped(limit int64) int64 {
	if d.maxBody > 0 {
		return min(limit, d.maxBody)
	}
	return limit
}

// archived reports whether the caller wants every answer.
func (d *download) archived() bool { return d.errorBody != nil }

// keepsHeads reports whether the head of an answer may be in the result.
func (d *download) keepsHeads() bool { return d.archived() || !d.fetcher.config.NoExchange }

// exchangeOf describes the present hop, if that is wanted. Its ResponseHeader is the answer's own.
func (d *download) exchangeOf(x *transport.Exchange, resp *http.Response) *core.Exchange {
	if !d.keepsHeads() {
		return nil
	}
	e := &core.Exchange{URL: d.at.String(), RequestHeader: d.fetcher.headers.public.Fields, ResponseHeader: resp.Header}
	if !d.archived() {
		return e
	}
	e.Status, e.Sent, e.Address = resp.StatusCode, d.hopBegan, x.Address()
	if d.asksIfModified {
		e.RequestHeader = d.fetcher.headers.public.Fields.Clone()
		d.askIfModified(e.RequestHeader)
	}
	if len(resp.TransferEncoding) > 0 {
		undo(e, "Transfer-Encoding", resp.TransferEncoding)
	}
	if d.asksForRest && resp.StatusCode == http.StatusPartialContent {
		// The body is joined to its start, and the head will describe the whole.
		undo(e, "Content-Range", resp.Header["Content-Range"])
		undo(e, "Content-Length", resp.Header["Content-Length"])
	}
	for _, name := range [...]string{"Location", "Content-Location"} {
		for i, location := range resp.Header[name] {
			resp.Header[name][i] = d.withoutCredentials(location)
		}
	}
	return e
}

// withoutCredentials returns a Location that has none as it is, and nothing for one that
// may have some and cannot be read.
func (d *download) withoutCredentials(location string) string {
	if !strings.Contains(location, "@") {
		return location
	}
	reference, _, _ := strings.Cut(location, "#")
	switch next, err := d.at.Resolve(location); {
	case err != nil:
		return ""
	case strings.Count(next.Resource, "@") < strings.Count(reference, "@"):
		return next.String()
	}
	return location
}

// noteUndone keeps a header of the last answer that is about to be taken out.
func (d *download) noteUndone(name string) {
	if e := d.result.Exchange; d.archived() {
		undo(e, name, e.ResponseHeader[name])
	}
}

func undo(e *core.Exchange, name string, values []string) {
	if e.Undone == nil {
		e.Undone = http.Header{}
	}
	e.Undone[name] = values
}

func (d *download) recordRedirect(x *transport.Exchange, resp *http.Response) {
	location := resp.Header.Get("Location")
	r, body := &core.Redirect{Exchange: *d.exchangeOf(x, resp), Before: d.result.Redirect}, new(bytes.Buffer)
	// As with any redirect, a body that is slow is not waited for.
	r.Cut = !x.ReadBriefly(body, d.capped(maxRedirectBody))
	r.Body, d.result.Redirect = body.Bytes(), r
	if len(r.Body) > 0 && resp.Header.Get("Location") != location {
		r.Body, r.Cut = nil, true // it usually repeats the credentials
	}
}

// recordError fails only through the sink: the status is the result, whatever becomes of the body.
func (d *download) recordError(x *transport.Exchange, resp *http.Response) error {
	if err := d.errorBody.Rewind(); err != nil {
		return fmt.Errorf("discard an error page: %w", err)
	}
	e, wire := d.exchangeOf(x, resp), x.Body(0, d.fetcher.pacer.Bandwidth())
	d.result.Exchange = e
	if resp.StatusCode < http.StatusOK {
		return nil // what follows a 101 is no body
	}
	wire.Within(maxErrorTime)
	buffer, limit := d.fetcher.buffer(), d.capped(maxErrorBody)
	defer d.fetcher.buffers.Put(buffer)
	for {
		n, err := wire.Read(buffer[:])
		if over := wire.Size() - limit; over > 0 {
			n, err = n-int(over), transport.TooLarge(limit)
		}
		if err := wire.HandOver(d.errorBody, buffer[:n]); err != nil {
			return fmt.Errorf("write an error page: %w", err)
		}
		if err != nil {
			e.Cut = !errors.Is(err, io.EOF)
			return nil
		}
	}
}
