package http1

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	maxChunkLineBytes = 4 << 10
	// maxSizeDigits leaves room for leading zeros.
	maxSizeDigits, maxUsualDigits = 32, 16
	hexDigits                     = "0123456789abcdefABCDEF"
)

// errBadChunk is no [MalformedError]: it is what a body looks like that broke off upstream.
var errBadChunk = errors.New("a chunk is not as long as it says, or has no valid length")

const errChunkedTwice = MalformedError("its body may be chunked twice")

// chunkedBody undoes the chunked coding (RFC 9112, section 7.1).
type chunkedBody struct {
	conn *Conn
	// left is the rest of the present chunk. begun is set from the first chunk on.
	left  int64
	begun bool
	// start has the first bytes that were given out, if the head said "chunked" twice.
	// That is nearly always a mistake, which they show.
	start []byte
	err   error
}

func (c *Conn) newChunkedBody(saidTwice bool) *chunkedBody {
	b := &chunkedBody{conn: c}
	if saidTwice {
		b.start = make([]byte, 0, maxSizeDigits)
	}
	return b
}

// beginsWithChunk looks at the start of a body.
func (c *Conn) beginsWithChunk() bool {
	for n := 1; n <= maxSizeDigits; n++ {
		start, err := c.in.Peek(n)
		if err != nil {
			return true // and it is cut short
		}
		if is, known := isSizeLine(start); known {
			return is
		}
	}
	return false
}

// isSizeLine reports whether text begins with a chunk's size, if it is long enough to tell.
func isSizeLine(text []byte) (is, known bool) {
	rest := bytes.TrimLeft(text, hexDigits+" \t")
	return 0 < len(rest) && len(rest) < len(text) && bytes.ContainsAny(rest[:1], "\r\n;"), len(rest) > 0
}

// Read goes on through the chunks that have come, and waits only while it has nothing.
func (b *chunkedBody) Read(p []byte) (n int, _ error) {
	in := b.conn.in
	for b.err == nil && n < len(p) && (n == 0 || b.canGoOn()) {
		if b.left == 0 {
			b.err = b.nextChunk()
			continue
		}
		got, err := in.Read(p[n : n+int(min(int64(len(p)-n), b.left))])
		b.start = append(b.start, p[n:n+min(got, cap(b.start)-len(b.start))]...)
		n, b.left, b.err = n+got, b.left-int64(got), unexpected(err)
	}
	return n, b.err
}

// canGoOn reports whether the next data, or the next chunk's size, is in the buffer.
func (b *chunkedBody) canGoOn() bool {
	buffered, _ := b.conn.in.Peek(b.conn.in.Buffered())
	if b.left > 0 {
		return len(buffered) > 0
	}
	_, sizeLine, _ := bytes.Cut(buffered, []byte("\n"))
	return bytes.IndexByte(sizeLine, '\n') >= 0
}

// nextChunk returns io.EOF after the last.
func (b *chunkedBody) nextChunk() error {
	if b.begun {
		if rest, err := b.readLine(); err != nil {
			return err
		} else if len(rest) > 0 {
			return errBadChunk
		}
	}
	line, err := b.readLine()
	if err != nil {
		return err
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	number := bytes.Trim(digits, " \t")
	b.conn.last = b.conn.last || len(number) != len(digits) || len(number) > maxUsualDigits || bytes.IndexByte(line, '\r') >= 0
	size, err := strconv.ParseUint(string(number), 16, 63)
	switch {
	case err != nil:
		return errBadChunk
	case size > 0:
		b.left, b.begun = int64(size), true
		return nil
	}
	if twice, _ := isSizeLine(b.start); twice {
		return errChunkedTwice
	}
	return b.skipTrailer()
}

func (b *chunkedBody) readLine() (line []byte, err error) {
	c := b.conn
	c.scratch, err = c.appendLine(c.scratch[:0], &allowance{bytes: maxChunkLineBytes, lines: 1})
	if errors.Is(err, errHeadTooLong) {
		err = errBadChunk
	}
	return c.scratch, err
}

// skipTrailer lets the stream end in it, since the last chunk has shown the body to be whole.
func (b *chunkedBody) skipTrailer() (err error) {
	c := b.conn
	defer c.trimScratch()
	for left := headAllowance(); ; {
		c.scratch, err = c.appendLine(c.scratch[:0], &left)
		name, value, isField := strings.Cut(string(c.scratch), ":")
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) && len(c.scratch) <= 1:
			return io.EOF
		case err != nil:
			return err
		case len(c.scratch) == 0:
			c.busy = false
			return io.EOF
		case !isField || !isWord(name):
			return errBadChunk // more data, perhaps, behind a chunk that was merely empty
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			c.last = true
		}
	}
}

func (*chunkedBody) Close() error { return nil }
