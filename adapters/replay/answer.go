package replay

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"net/textproto"
	"strconv"
	"strings"
)

// answer is an archived HTTP response.
type answer struct {
	StatusCode int
	Header     http.Header
	Body       io.Reader
}

// readAnswer trusts the record's length over the headers. Archivers keep the
// headers that they were sent, but some store the body joined up or decoded.
func readAnswer(block *bufio.Reader) (a answer, err error) {
	// Interim answers, such as 103, may come first.
	for err == nil && a.StatusCode < http.StatusOK {
		a, err = readOne(block)
	}
	return a, err
}

func readOne(block *bufio.Reader) (a answer, err error) {
	head := textproto.NewReader(block)
	line, err := head.ReadLine()
	if err != nil {
		return a, err
	}
	_, status, _ := strings.Cut(line, " ")
	status, _, _ = strings.Cut(status, " ")
	if a.StatusCode, err = strconv.Atoi(status); err != nil {
		return a, err
	}
	header, err := head.ReadMIMEHeader()
	a.Header, a.Body = http.Header(header), block
	if strings.EqualFold(header.Get("Transfer-Encoding"), "chunked") && startsWithChunk(block) {
		a.Body = httputil.NewChunkedReader(block)
	}
	return a, err
}

func startsWithChunk(body *bufio.Reader) bool {
	start, _ := body.Peek(64) // a short body is all there is to judge
	line, _, isLine := strings.Cut(string(start), "\r\n")
	size, _, _ := strings.Cut(line, ";")
	_, err := strconv.ParseUint(strings.TrimSpace(size), 16, 63)
	return isLine && err == nil
}
