package http1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
)

// ReadRecorded reads an answer that an archive holds, as [Conn.Get] would. Some archivers
// keep the head that they were sent but store the body joined up or decoded, so chunks are
// undone only if they are there, and ContentLength is left for the caller to judge.
func ReadRecorded(record io.Reader) (*http.Response, error) {
	c := &Conn{in: bufio.NewReaderSize(record, BufferBytes)}
	h, err := c.readFinalHead()
	if err != nil {
		return nil, err
	}
	h.old = false // the bytes decide, whatever the version
	resp, err := c.open(h, false)
	switch {
	case err != nil:
		return nil, err
	case h.status == http.StatusNoContent:
	case resp.TransferEncoding == nil:
		resp.Body = io.NopCloser(c.in)
	default:
		sample, _ := c.in.Peek(BufferBytes) // a short body is all there is to judge
		if is, known := holdsChunks(sample); !known {
			resp.Body = Doubtful{io.NopCloser(c.in), string(sample)}
		} else if !is {
			resp.Body = io.NopCloser(c.in)
		}
	}
	return resp, nil
}

// Doubtful is a short body that may be a joined text, which it reads as, or chunks that were cut.
type Doubtful struct {
	io.ReadCloser
	// Text is all of it.
	Text string
}

// usualSizeLine has no extension, or one with a value.
var usualSizeLine = regexp.MustCompile(`^[^;\n]*(; ?[\w-]+=[^\n]*)?\r(\n|$)`)

// holdsChunks takes a usual size line at its word. An odd one may be the start of a joined
// text, such as "1\n2\n", so what follows it has to be chunks too.
func holdsChunks(sample []byte) (is, known bool) {
	if is, known := isSizeLine(sample); !is {
		return false, known || len(sample) > maxUsualDigits
	}
	if usualSizeLine.Match(sample) {
		return true, true
	}
	trial := &Conn{in: bufio.NewReader(bytes.NewReader(sample))}
	size, err := io.Copy(io.Discard, trial.newChunkedBody(false))
	cut := errors.Is(err, io.ErrUnexpectedEOF)
	return size > 0 && (err == nil || cut), !cut || len(sample) == BufferBytes
}
