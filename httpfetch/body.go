package httpfetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/decode"
)

// Past either limit, a new connection is cheaper than the rest of an unwanted body.
const (
	maxDiscardBytes = 64 << 10
	maxDiscardTime  = 250 * time.Millisecond
)

type copyBuffer [32 << 10]byte

// Decode undoes the content codings of an answer's body as a [Fetcher] does, and
// removes Content-Encoding from the header. If that names an unknown coding, both
// stay as they are. Reading fails if any layer decodes to more than limit bytes,
// unless that is zero. Closing the result leaves body open.
func Decode(body io.Reader, header http.Header, limit int64) (io.ReadCloser, error) {
	codings := decode.Codings(header["Content-Encoding"])
	if len(codings) > 0 {
		delete(header, "Content-Encoding")
	}
	decoded, err := decode.NewReader(body, codings, limit)
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// save streams a body into the sink, decoded.
func (d *download) save(r *request, resp *http.Response) error {
	if d.maxBody > 0 && resp.ContentLength > d.maxBody {
		return tooLarge(d.maxBody)
	}
	wire := &wireBody{request: r, resp: resp, limit: d.maxBody}
	if len(resp.Header["Content-Encoding"]) == 0 {
		return d.copy(wire, wire)
	}
	decoded, err := Decode(wire, resp.Header, d.maxBody)
	if err != nil {
		return wire.explain(err)
	}
	defer decoded.Close()
	if err := d.copy(decoded, wire); err != nil {
		return err
	}
	// A whole coded stream does not prove a whole answer.
	_, err = io.Copy(io.Discard, wire)
	return err
}

func (d *download) copy(body io.Reader, wire *wireBody) error {
	buffer, ok := d.fetcher.buffers.Get().(*copyBuffer)
	if !ok {
		buffer = new(copyBuffer)
	}
	defer d.fetcher.buffers.Put(buffer)

	for {
		n, err := body.Read(buffer[:])
		if n > 0 {
			d.dirty = true
			if _, err := d.sink.Write(buffer[:n]); err != nil {
				return fmt.Errorf("write the body: %w", err)
			}
		}
		if err == nil {
			// A few bytes on the wire may decode for a long time.
			err = wire.request.blame(wire.request.ctx.Err())
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return wire.explain(err)
		}
	}
}

// wireBody reads a body as it comes, under the request's clock. Its errors are
// failures, and it repeats the first.
type wireBody struct {
	request     *request
	resp        *http.Response
	size, limit int64
	err         error
}

func (w *wireBody) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	w.request.expectData()
	n, err := w.resp.Body.Read(p)
	w.request.gotData()
	w.size += int64(n)

	switch length := w.resp.ContentLength; {
	case w.limit > 0 && w.size > w.limit:
		n, w.err = 0, tooLarge(w.limit)
	case err == nil:
	case errors.Is(err, io.EOF) && (w.size >= length || !mayHaveBody(w.resp.StatusCode)):
		w.err = io.EOF
	case length > w.size:
		w.err = w.request.blame(transient(core.Truncated, "the body ended after %d of %d bytes", w.size, length))
	default:
		w.err = w.request.blame(transient(core.Truncated, "the body broke off after %d bytes: %v", w.size, rootCause(err)))
	}
	return n, w.err
}

// explain classifies an error of the body or of a decoder that reads it.
func (w *wireBody) explain(err error) error {
	for _, cause := range []error{w.err, err} {
		if f, ok := errors.AsType[*failure](cause); ok {
			return f
		}
	}
	switch {
	case errors.Is(err, decode.ErrTooLarge):
		return tooLarge(w.limit)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return transient(core.Truncated, "the compressed body ended early, after %d bytes", w.size)
	default:
		return permanent(core.BadResponse, "the compressed body is damaged: %v", err)
	}
}

func mayHaveBody(status int) bool {
	return status >= http.StatusOK && status != http.StatusNoContent
}

func tooLarge(limit int64) error {
	return permanent(core.TooLarge, "the body is over the limit of %d bytes", limit)
}

// discard reads a short unwanted body, so that its connection can be used again.
func discard(r *request, resp *http.Response) {
	// The body of a 101 is the bare connection, which no cancellation reaches.
	if mayHaveBody(resp.StatusCode) && resp.ContentLength <= maxDiscardBytes {
		r.allow(maxDiscardTime)
		_, _ = io.CopyN(io.Discard, resp.Body, maxDiscardBytes)
	}
}
