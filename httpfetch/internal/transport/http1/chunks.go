package http1

import (
	"bytes"
	"errors"
	"io"
	"strconv"
)

const (
	maxChunkLineBytes = 4 << 10
	// maxSizeDigits leaves room for leading zeros.
	maxSizeDigits = 32
	hexDigits     = "0123456789abcdefABCDEF"
	// chunksEnd is how a chunked body without a trailer ends.
	chunksEnd = "\r\n0\r\n\r\n"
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
	// tail has the last bytes that were given out, if the head said "chunked" twice.
	// That is nearly always a mistake, which the end of the body shows.
	tail []byte
	err  error
}

func (c *Conn) newChunkedBody(saidTwice bool) *chunkedBody {
	b := &chunkedBody{conn: c}
	if saidTwice {
		b.tail = []byte("\r\n")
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
		if rest := bytes.TrimLeft(start, hexDigits+" \t"); len(rest) > 0 {
			return n > 1 && bytes.ContainsAny(rest, "\r\n;")
		}
	}
	return false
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
		if b.tail != nil {
			b.tail = append(b.tail, p[n:n+got]...)
			b.tail = append(b.tail[:0], b.tail[max(len(b.tail)-len(chunksEnd), 0):]...)
		}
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
	size, err := strconv.ParseUint(string(bytes.Trim(digits, " \t")), 16, 63)
	switch {
	case err != nil:
		return errBadChunk
	case size > 0:
		b.left, b.begun = int64(size), true
		return nil
	case string(b.tail) == chunksEnd:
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
		name, _, isField := bytes.Cut(c.scratch, []byte(":"))
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) && len(c.scratch) <= 1:
			return io.EOF
		case err != nil:
			return err
		case len(c.scratch) == 0:
			return c.endBody()
		case !isField || !isWord(string(name)):
			return errBadChunk // more data, perhaps, behind a chunk that was merely empty
		}
	}
}

func (*chunkedBody) Close() error { return nil }
