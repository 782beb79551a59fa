package httpfetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Past either limit, a new connection is cheaper than the rest of an unwanted body.
const (
	maxDiscardBytes = 64 << 10
	maxDiscardTime  = 250 * time.Millisecond
)

type copyBuffer [32 << 10]byte

// save streams a body into the sink.
func (d *download) save(r *request, resp *http.Response) error {
	if d.overCap(resp.ContentLength) {
		return d.tooLarge()
	}
	buffer, ok := d.fetcher.buffers.Get().(*copyBuffer)
	if !ok {
		buffer = new(copyBuffer)
	}
	defer d.fetcher.buffers.Put(buffer)

	var size int64
	for {
		r.expectData()
		n, err := resp.Body.Read(buffer[:])
		r.gotData()
		if size += int64(n); d.overCap(size) {
			return d.tooLarge()
		}
		if n > 0 {
			d.dirty = true
			if _, err := d.sink.Write(buffer[:n]); err != nil {
				return fmt.Errorf("write the body: %w", err)
			}
		}
		switch {
		case err == nil:
		case errors.Is(err, io.EOF) && size >= resp.ContentLength:
			return nil
		case errors.Is(err, io.EOF) && !mayHaveBody(resp.StatusCode):
			return nil
		case resp.ContentLength > size:
			return r.blame(transient(core.Truncated, "the body ended after %d of %d bytes", size, resp.ContentLength))
		default:
			return r.blame(transient(core.Truncated, "the body broke off after %d bytes: %v", size, rootCause(err)))
		}
	}
}

func mayHaveBody(status int) bool {
	return status >= http.StatusOK && status != http.StatusNoContent
}

func (d *download) overCap(size int64) bool {
	return d.maxBody > 0 && size > d.maxBody
}

func (d *download) tooLarge() error {
	return permanent(core.TooLarge, "the body is over the limit of %d bytes", d.maxBody)
}

// discard reads a short unwanted body, so that its connection can be used again.
func discard(r *request, resp *http.Response) {
	// The body of a 101 is the bare connection, which no cancellation reaches.
	if mayHaveBody(resp.StatusCode) && resp.ContentLength <= maxDiscardBytes {
		r.allow(maxDiscardTime)
		_, _ = io.CopyN(io.Discard, resp.Body, maxDiscardBytes)
	}
}
