package httpfetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
)

type copyBuffer [32 << 10]byte

// buffer returns one that is to be put back.
func (f *Fetcher) buffer() *copyBuffer {
	if buffer, ok := f.buffers.Get().(*copyBuffer); ok {
		return buffer
	}
	return new(copyBuffer)
}

// Decode undoes the content codings of an answer's body as a [Fetcher] does, and
// removes Content-Encoding from the header. If that names an unknown coding, or the
// body is a part of a file, both stay as they are. A file whose Content-Type says that
// it is packed stays so. Reading fails if any layer decodes to more than limit bytes,
// unless that is zero. Closing the result leaves body open.
func Decode(body io.Reader, header http.Header, limit int64) (io.ReadCloser, error) {
	if answer.IsPart(header) {
		return io.NopCloser(body), nil
	}
	return answer.Decode(body, header, decode.Options{Limit: limit, Own: answer.OwnPacking(header, "", ""), Framed: true})
}

// save streams the body of a 2xx answer into the sink, and fails unless that is all
// that was asked for.
func (d *download) save(x *transport.Exchange, resp *http.Response) error {
	if err := answer.CheckChallenge(resp); err != nil {
		d.discard(x)
		return err
	}
	if err := d.checkTags(resp); err != nil || d.headersOnly {
		return err
	}
	asked := answer.Field(x.Header(), "Range")
	if d.asksForRest {
		if !d.partial.isReplacedBy(resp) {
			return d.saveRest(x, resp)
		}
		asked = ""
	}
	promised, err := answer.PromisedSize(resp, asked)
	if err != nil {
		return err
	}
	if d.maxBody > 0 && resp.ContentLength > d.maxBody {
		return transport.TooLarge(d.maxBody)
	}
	if err := d.rewind(); err != nil {
		return err
	}
	d.announce(d.headOf(resp, asked))
	wire := x.Body(d.maxBody, d.fetcher.pacer.Bandwidth())
	saved, err := d.copyDecoded(resp, wire)
	if err != nil {
		return err
	}
	return answer.CheckSize(promised, wire.Size(), saved)
}

func (d *download) checkTags(resp *http.Response) error {
	if err := d.fetcher.tags.Check(resp.Header["X-Robots-Tag"]); err != nil && !d.forRobots {
		return failure.Permanent(core.RobotsDenied, "%v", err)
	}
	return nil
}

// discard reads an unwanted body for the sake of its connection, unless no body is to be read.
func (d *download) discard(x *transport.Exchange) {
	if !d.headersOnly {
		x.Discard()
	}
}

// rewind empties the sink of what an earlier request has left there.
func (d *download) rewind() error {
	if d.partial.size > 0 {
		if err := d.sink.Rewind(); err != nil {
			return fmt.Errorf("discard a partial body: %w", err)
		}
	}
	d.partial.size, d.partial.head = 0, core.Head{}
	return nil
}

// decodes reports whether the sink gets other bytes than those that are sent.
func (d *download) decodes(resp *http.Response) bool {
	return d.decodesFrom(resp.Header["Content-Encoding"]) && answer.CanDecode(resp)
}

func (d *download) decodesFrom(labels []string) bool {
	return len(labels) > 0 && (!d.fetcher.config.NoDecode || d.forRobots) && len(decode.Codings(labels)) > 0
}

func (d *download) copyDecoded(resp *http.Response, wire *transport.Body) (saved int64, err error) {
	if !d.decodes(resp) {
		return d.copy(wire, wire)
	}
	options := decode.Options{Limit: d.maxBody, Framed: resp.ContentLength >= 0 || len(resp.TransferEncoding) > 0 || resp.ProtoMajor > 1}
	if !d.forRobots {
		options.Own = answer.OwnPacking(resp.Header, d.at.Resource, d.start.Resource)
	}
	d.noteUndone("Content-Encoding")
	decoded, err := answer.Decode(wire, resp.Header, options)
	if err != nil {
		return 0, d.explain(wire, err)
	}
	defer decoded.Close()
	if saved, err = d.copy(decoded, wire); err != nil {
		return saved, err
	}
	// A whole coded stream does not prove a whole answer.
	_, err = io.Copy(io.Discard, wire)
	return saved, err
}

func (d *download) copy(body io.Reader, wire *transport.Body) (saved int64, err error) {
	buffer := d.fetcher.buffer()
	defer d.fetcher.buffers.Put(buffer)

	for {
		n, err := body.Read(buffer[:])
		if n > 0 {
			d.partial.size += int64(n)
			if err := wire.HandOver(d.sink, buffer[:n]); errors.Is(err, core.ErrRejected) {
				return saved, failure.Permanent(core.Rejected, "%v", err)
			} else if err != nil {
				return saved, fmt.Errorf("write the body: %w", err)
			}
			saved += int64(n)
		}
		if err == nil {
			// A few bytes on the wire may decode for a long time.
			err = wire.Overdue()
		}
		if errors.Is(err, io.EOF) {
			return saved, nil
		}
		if err != nil {
			return saved, d.explain(wire, err)
		}
	}
}

// explain classifies an error of the body or of a decoder that reads it.
func (d *download) explain(wire *transport.Body, err error) error {
	for _, cause := range []error{wire.Err(), err} {
		if f, ok := failure.As(cause); ok {
			return f
		}
	}
	switch {
	case errors.Is(wire.Err(), transport.ErrInDoubt):
		return wire.Err()
	case errors.Is(err, decode.ErrTooLarge):
		return transport.TooLarge(d.maxBody)
	default:
		return answer.Undecodable(err, wire.Size())
	}
}
