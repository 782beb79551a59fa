package http1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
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
	case resp.TransferEncoding == nil || !c.holdsChunks():
		resp.Body = io.NopCloser(c.in)
	}
	return resp, nil
}

// holdsChunks takes a usual size line at its word. An odd one may be the start of a joined
// text, such as "1\n2\n", so what follows it has to be chunks too.
func (c *Conn) holdsChunks() bool {
	sample, _ := c.in.Peek(BufferBytes) // a short body is all there is to judge
	if is, _ := isSizeLine(sample); !is {
		return false
	}
	if line, _, _ := bytes.Cut(sample, []byte("\n")); bytes.HasSuffix(line, []byte("\r")) && !bytes.Contains(line, []byte(";")) {
		return true
	}
	trial := &Conn{in: bufio.NewReader(bytes.NewReader(sample))}
	size, err := io.Copy(io.Discard, trial.newChunkedBody(false))
	return size > 0 && (err == nil || errors.Is(err, io.ErrUnexpectedEOF) && len(sample) == BufferBytes)
}
