// Package http1 is the client's side of HTTP/1.1, for GET and HEAD. The calling goroutine
// writes the request and reads the answer.
//
// It reads what browsers read, as long as the end of the body is beyond doubt. A
// connection on which anything had to be mended carries no further request.
package http1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
)

const (
	// BufferBytes takes a head and a small body in one system call.
	BufferBytes = 8 << 10
	// maxKeptScratch bounds what an idle connection keeps of a long request or head.
	maxKeptScratch = 2 << 10
)

// ErrUnasked means that the server has sent bytes which may answer another request
// than the last, or none.
var ErrUnasked = errors.New("the server sent more than it was asked for")

// MalformedError is an answer that cannot be read. It quotes nothing of the answer,
// which may echo credentials.
type MalformedError string

func (e MalformedError) Error() string { return string(e) }

// Conn carries one request at a time. It belongs to one goroutine, and has no
// timeouts: closing its stream ends a wait.
type Conn struct {
	out      io.Writer
	in       *bufio.Reader
	scratch  []byte
	requests int
	// busy is set until the last answer has been read to its end.
	busy bool
	// last is set if no request may follow the present one.
	last bool
	// returns is how many carriage returns the last line ended with.
	returns int
	// heard is set once a byte has come since the last request.
	heard bool
	// spare is that of the request whose head is being read.
	spare *Spare
}

// NewConn returns a connection on a stream that nothing has been sent on.
func NewConn(stream io.ReadWriter) *Conn {
	return &Conn{out: stream, in: bufio.NewReaderSize(stream, BufferBytes)}
}

// Get sends a request, and returns the first answer that is not an interim one. Of
// that, it sets StatusCode, Header, ContentLength, TransferEncoding, Close and Body.
// The connection must be [Conn.Reusable], and [Conn.Peek] must just have found nothing.
func (c *Conn) Get(request Request) (*http.Response, error) {
	c.requests++
	c.busy, c.heard, c.last, c.spare = true, false, request.Header.closes, request.Spare
	defer c.endRequest()

	var err error
	if c.scratch, err = request.append(c.scratch[:0]); err != nil {
		return nil, err
	}
	if _, err := c.out.Write(c.scratch); err != nil {
		return nil, err
	}
	h, err := c.readFinalHead()
	switch {
	case c.requests > 1 && errors.Is(err, errNoStatusLine):
		return nil, ErrUnasked // the rest of an earlier body, perhaps
	case err != nil:
		return nil, err
	}
	response, err := c.open(h, request.Head)
	if err == nil && c.InDoubt(response.ContentLength) {
		return nil, ErrUnasked
	}
	return response, err
}

// InDoubt reports whether another answer has been received behind that many more bytes of
// a body. After an earlier request, either of the two may be the stray one.
func (c *Conn) InDoubt(length int64) bool {
	buffered, _ := c.in.Peek(c.in.Buffered())
	return c.requests > 1 && 0 <= length && length < int64(len(buffered)) && hasProtocol(buffered[length:])
}

func (c *Conn) endRequest() {
	c.spare = nil
	c.trimScratch()
}

func (c *Conn) trimScratch() {
	if cap(c.scratch) > maxKeptScratch {
		c.scratch = nil
	}
}

// Peek reads while no request is open. An error of the stream leaves the connection as
// it was. If bytes come, it returns [ErrUnasked], or [io.EOF] for the 408 with which
// some servers close an idle connection.
func (c *Conn) Peek() error {
	if _, err := c.in.Peek(1); err != nil {
		return err
	}
	if start, _ := c.in.Peek(min(c.in.Buffered(), len("HTTP/1.1 408"))); hasProtocol(start) && bytes.HasSuffix(start, []byte(" 408")) {
		return io.EOF
	}
	return ErrUnasked
}

// Requests is how many have been sent.
func (c *Conn) Requests() int { return c.requests }

// Heard reports whether any byte has come since the last request.
func (c *Conn) Heard() bool { return c.heard }

// Reusable reports whether the last answer was read to its end, and lets another follow.
func (c *Conn) Reusable() bool { return !c.busy && !c.last }

// Overran reports whether bytes have come behind the last answer.
func (c *Conn) Overran() bool { return !c.busy && c.in.Buffered() > 0 }
