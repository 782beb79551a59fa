package recorded

import (
	"bufio"
	"errors"
	"io"
	"net/http"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/answer"
	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/transport"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// Body returns the decoded body of an answer from final, to which redirects may have led from
// first, and takes what it undoes out of the header. Reading fails unless the body is whole.
// One that isResult has been judged and decoded as its run wanted, and may be a part or coded.
// No layer may decode to over limit bytes, unless that is zero.
func (r Rules) Body(resp *http.Response, first, final string, limit int64, isResult bool) (_ io.ReadCloser, err error) {
	b := &body{stored: tally{source: resp.Body}, length: resp.ContentLength, limit: limit}
	if b.ReadCloser = io.NopCloser(&b.stored); isResult {
		return b, nil
	}
	if b.promised, err = answer.PromisedSize(resp, ""); err != nil {
		return nil, err
	}
	codings := decode.Codings(resp.Header["Content-Encoding"])
	if len(codings) == 0 || !answer.CanDecode(resp) {
		return b, nil
	}
	input := bufio.NewReader(&b.stored)
	sample, _ := input.Peek(input.Size()) // the tally repeats an error
	b.ReadCloser, b.storedDecoded = io.NopCloser(input), len(sample) > 0 && codings[0].BeliedBy(sample)
	if r.NoDecode {
		return b, nil
	}
	options := decode.Options{Limit: limit, Own: answer.OwnPacking(resp.Header, resource(final), resource(first)), Framed: true}
	if b.ReadCloser, err = answer.Decode(input, resp.Header, options); err != nil {
		return nil, b.explain(err)
	}
	return b, nil
}

func resource(url string) string {
	target, _, _ := weburl.Parse(url) // it only hints at a file's name
	return target.Resource
}

// body holds what was stored against what its head says, once it has been read.
type body struct {
	io.ReadCloser
	stored tally
	// length and promised are the sizes in Content-Length and Content-Range.
	length, promised, limit, given int64
	// storedDecoded is set if those are the sizes of a coding that the archiver has undone.
	storedDecoded bool
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.given += int64(n)
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return n, b.explain(err)
	}
	if err := b.checkWhole(); err != nil {
		return n, err
	}
	return n, io.EOF
}

func (b *body) checkWhole() error {
	// A whole coded stream does not prove a whole answer.
	if _, err := io.Copy(io.Discard, &b.stored); err != nil {
		return b.explain(err)
	}
	sent := b.stored.size
	if b.storedDecoded {
		sent += sent/64 + 64 // what a coding may have added: its blocks, and a header with a file name
	}
	if sent < b.length {
		return failure.Permanent(core.Truncated, "the archived body has %d of %d bytes", b.stored.size, b.length)
	}
	return answer.CheckSize(b.promised, sent, b.given)
}

func (b *body) explain(err error) error {
	switch cause := b.stored.err; {
	case cause != nil && !errors.Is(cause, io.EOF):
		return failure.Permanent(core.Truncated, "the archived body breaks off after %d bytes: %v", b.stored.size, cause)
	case errors.Is(err, decode.ErrTooLarge):
		return transport.TooLarge(b.limit)
	default:
		return answer.Undecodable(err, b.stored.size)
	}
}

// tally counts bytes, and repeats the first error.
type tally struct {
	source io.Reader
	size   int64
	err    error
}

func (t *tally) Read(p []byte) (n int, _ error) {
	if t.err == nil {
		n, t.err = t.source.Read(p)
		t.size += int64(n)
	}
	return n, t.err
}
