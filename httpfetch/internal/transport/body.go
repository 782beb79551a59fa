package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// Past either limit, a new connection is cheaper than the rest of an unwanted body.
const (
	maxDiscardBytes = 64 << 10
	maxDiscardTime  = 250 * time.Millisecond
)

// maxStalledBytes is how much of a body a request may have received and still stall.
// The sink may hold it in memory, which only the limit on concurrency bounds.
const maxStalledBytes = 16 << 10

// ErrInDoubt ends a body that may be another URL's, since a second answer came behind it.
// The request is to be made again. It then gets a new connection, where there is no doubt.
var ErrInDoubt = errors.New("the server sent two answers")

// Body reads an answer's body as it comes, under the exchange's clock. Its errors
// are failures or [ErrInDoubt], and it repeats the first.
type Body struct {
	exchange    *Exchange
	bandwidth   Bandwidth
	size, limit int64
	// coded is set if few bytes may decode to many.
	coded bool
	// due, unless zero, is the time on the attempt's clock at which the body is given up.
	due time.Duration
	err error
}

// Bandwidth slows reading down.
type Bandwidth interface {
	// Portion is the most that one read may take, or zero if nothing is to be paid.
	Portion() int
	// Pay returns once that many bytes may have been read.
	Pay(ctx context.Context, bytes int) error
}

// Body returns the body of the answer. It fails past limit bytes, unless that is zero.
// bandwidth may be nil.
func (x *Exchange) Body(limit int64, bandwidth Bandwidth) *Body {
	x.body = Body{exchange: x, bandwidth: bandwidth, limit: limit, coded: len(x.response.Header["Content-Encoding"]) > 0}
	return &x.body
}

// Within gives the body less time than the attempt has left, on the same clock.
func (b *Body) Within(limit time.Duration) { b.due = b.exchange.elapsed() + limit }

// expect begins a wait for the server, and fails if the body's own time is up.
func (b *Body) expect() error {
	x := b.exchange
	if b.due == 0 {
		x.expectBody(b.size == 0 || b.size <= maxStalledBytes && !b.coded)
		return nil
	}
	left := b.due - x.elapsed()
	if left <= 0 {
		return failure.Transient(core.Timeout, "the body was given up after %d bytes", b.size)
	}
	x.allow(min(left, x.config.IdleTimeout), 0)
	return nil
}

func (b *Body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	x, portion := b.exchange, 0
	if b.bandwidth != nil {
		portion = b.bandwidth.Portion()
	}
	if portion > 0 {
		p = p[:min(len(p), portion)]
	}
	if b.err = b.expect(); b.err != nil {
		return 0, b.err
	}
	n, err := x.response.Body.Read(p)
	if cancelled := x.gotData(); err == nil {
		err = cancelled
	}
	b.size += int64(n)

	switch length := x.response.ContentLength; {
	case b.limit > 0 && b.size > b.limit:
		n, b.err = 0, TooLarge(b.limit)
	case err == nil:
	case length < 0 && x.cancelled():
		// Over TLS, a server answers our close with its own, which looks like the end of a body.
		b.err = x.blameAt(failure.Answered, err)
	case errors.Is(err, io.EOF) && (b.size >= length || !mayHaveBody(x.response.StatusCode)):
		if b.err = io.EOF; x.conn.inDoubt() {
			x.noteOverrun()
			b.err = ErrInDoubt
		}
	case isMalformed(err):
		b.err = malformed(err)
	case length > b.size:
		b.err = x.blameAt(failure.Answered, failure.Transient(core.Truncated, "the body ended after %d of %d bytes", b.size, length))
	default:
		b.err = x.blameAt(failure.Answered, failure.Transient(core.Truncated, "the body broke off after %d bytes: %v", b.size, rootCause(err)))
	}
	if portion > 0 {
		b.pay(n)
	}
	return n, b.err
}

// pay stops the attempt's clock, since the wait is not the server's doing.
func (b *Body) pay(bytes int) {
	x := b.exchange
	x.pause()
	defer x.allow(x.config.Timeout, 0)
	if err := b.bandwidth.Pay(x.ctx, bytes); err != nil {
		b.err = x.blameAt(failure.Answered, err)
	}
}

// HandOver writes what was read to w. The attempt's clock stands still meanwhile,
// since a wait for room there is not the server's doing.
func (b *Body) HandOver(w io.Writer, p []byte) error {
	b.exchange.pause()
	if b.err == nil || b.coded { // or nothing is left to time
		defer b.exchange.allow(b.exchange.config.Timeout, 0)
	}
	_, err := w.Write(p)
	return err
}

// Size is how many bytes have been read.
func (b *Body) Size() int64 { return b.size }

// Err is the error that Read has met, if any.
func (b *Body) Err() error { return b.err }

// Overdue fails once the attempt is out of time, for a reader that is busy without reading.
func (b *Body) Overdue() error { return b.exchange.blameAt(failure.Answered, nil) }

// TooLarge is the failure of a body that is over its limit.
func TooLarge(limit int64) error {
	return failure.Permanent(core.TooLarge, "the body is over the limit of %d bytes", limit)
}

// Discard reads a short unwanted body, so that its connection can be used again.
func (x *Exchange) Discard() {
	if x.response.ContentLength <= maxDiscardBytes {
		x.ReadBriefly(io.Discard, maxDiscardBytes)
	}
}

// ReadBriefly copies up to limit bytes of a body that is not worth a wait, and reports
// whether that was all of it.
func (x *Exchange) ReadBriefly(w io.Writer, limit int64) (whole bool) {
	// The body of a 101 is the bare connection, which no cancellation reaches.
	if !mayHaveBody(x.response.StatusCode) {
		return true
	}
	x.allow(maxDiscardTime, 0)
	n, err := io.CopyN(w, x.response.Body, limit)
	return errors.Is(err, io.EOF) && !x.cancelled() || n == x.response.ContentLength
}

func mayHaveBody(status int) bool {
	return status >= http.StatusOK && status != http.StatusNoContent
}
