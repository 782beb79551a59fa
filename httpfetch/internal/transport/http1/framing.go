package http1

import (
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	errBadLength      = MalformedError("its Content-Length is not a number")
	errLengthsDiffer  = MalformedError("it has different Content-Length values")
	errTransferCoding = MalformedError("it has a Transfer-Encoding other than chunked")
)

// answer is a response with its body's reader, in one allocation.
type answer struct {
	http.Response
	plain plainBody
}

// open works out where an answer's body ends (RFC 9112, section 6.3).
func (c *Conn) open(h head, forHead bool) (*http.Response, error) {
	length, err := c.contentLength(h.header)
	if err != nil {
		return nil, err
	}
	chunkings, err := c.chunkings(h.header)
	if err != nil {
		return nil, err
	}
	closes := asksToClose(h.header) || h.old && !httpguts.HeaderValuesContainsToken(h.header["Connection"], "keep-alive")
	c.last = c.last || closes || chunkings > 0 && (h.old || length >= 0)

	a := c.spare.newAnswer()
	a.StatusCode, a.Header, a.Close = h.status, h.header, closes
	switch {
	case forHead && h.status >= http.StatusOK:
		length = 0
	case h.status < http.StatusOK || h.status == http.StatusNoContent || h.status == http.StatusNotModified:
		// One that announces a body all the same may yet send it.
		c.last = c.last || h.status < http.StatusOK || length > 0 || chunkings > 0
		length = 0
	case chunkings > 0 && (!h.old || c.beginsWithChunk()): // HTTP/1.0 has no chunks, but not every server knows
		delete(h.header, "Content-Length")
		a.ContentLength, a.TransferEncoding, a.Body = -1, []string{"chunked"}, c.newChunkedBody(chunkings > 1)
		return &a.Response, nil
	}
	c.last, c.busy = c.last || length < 0, length != 0
	a.plain = plainBody{conn: c, left: length}
	a.ContentLength, a.Body = length, &a.plain
	return &a.Response, nil
}

// contentLength is -1 if the header gives none. It leaves only one of repeated values.
func (c *Conn) contentLength(header http.Header) (int64, error) {
	values := header["Content-Length"]
	if len(values) == 0 {
		return -1, nil
	}
	first := values[0]
	if len(values) > 1 || strings.Contains(first, ",") {
		all := strings.Split(strings.Join(values, ","), ",")
		first = textproto.TrimString(all[0])
		for _, other := range all {
			// As text, since 1,001 is not 1 twice.
			if textproto.TrimString(other) != first {
				return 0, errLengthsDiffer
			}
		}
		c.last, header["Content-Length"] = true, []string{first}
	}
	length, err := strconv.ParseUint(first, 10, 63)
	if err != nil {
		return 0, errBadLength
	}
	return int64(length), nil
}

// chunkings takes Transfer-Encoding out of the header, and returns how often it says "chunked".
func (c *Conn) chunkings(header http.Header) (count int, err error) {
	values := header["Transfer-Encoding"]
	if values != nil {
		delete(header, "Transfer-Encoding")
	}
	for _, value := range values {
		for coding := range strings.SplitSeq(value, ",") {
			switch strings.ToLower(textproto.TrimString(coding)) {
			case "chunked":
				count++
				c.last = c.last || count > 1
			case "", "identity", "none", "binary", "8bit", "7bit": // each says that nothing was done
				c.last = true
			default:
				return 0, errTransferCoding
			}
		}
	}
	return count, nil
}

// plainBody has left more bytes or, if that is negative, ends with the stream.
type plainBody struct {
	conn *Conn
	left int64
}

func (b *plainBody) Read(p []byte) (int, error) {
	switch {
	case b.left < 0:
		return b.conn.in.Read(p)
	case b.left == 0:
		return 0, io.EOF
	}
	n, err := b.conn.in.Read(p[:min(int64(len(p)), b.left)])
	if b.left -= int64(n); b.left > 0 {
		return n, unexpected(err)
	}
	// TLS gives the end of the stream together with its last bytes.
	b.conn.busy, b.conn.last = false, b.conn.last || err != nil
	return n, io.EOF
}

func (*plainBody) Close() error { return nil }
