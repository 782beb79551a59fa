package store

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/urlflow/urlflow/core"
)

// headWriter writes heads as HTTP/1.1, whatever was spoken. Each is valid until the next.
type headWriter struct {
	header http.Header
	text   bytes.Buffer
}

func newHeadWriter() *headWriter { return &headWriter{header: http.Header{}} }

// response describes a body of this size as it is stored, in one piece and perhaps decoded.
func (w *headWriter) response(status int, x *core.Exchange, size int64) []byte {
	maps.Copy(w.header, x.ResponseHeader)
	// The digests may be of the coded bytes.
	for _, name := range [...]string{"Transfer-Encoding", "Trailer", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest"} {
		w.keepOriginal(name, w.header[name])
		delete(w.header, name)
	}
	for name, values := range x.Undone {
		w.keepOriginal(name, values)
	}
	// The length in a 304 is not that of its own body.
	length := []string{strconv.FormatInt(size, 10)}
	if given := w.header["Content-Length"]; status != http.StatusNotModified && !slices.Equal(given, length) {
		w.keepOriginal("Content-Length", given)
		w.header["Content-Length"] = length
	}
	return w.take("HTTP/1.1 " + strconv.Itoa(status) + " " + http.StatusText(status))
}

// keepOriginal adds to what the server may have sent under that name, as web archives do.
func (w *headWriter) keepOriginal(name string, values []string) {
	if len(values) > 0 {
		name = "X-Archive-Orig-" + name
		w.header[name] = slices.Concat(w.header[name], values)
	}
}

func (w *headWriter) request(target string, sent http.Header) []byte {
	_, rest, _ := strings.Cut(target, "://")
	authority, resource, _ := strings.Cut(rest, "/")
	w.header["Host"] = []string{authority}
	maps.Copy(w.header, sent)
	return w.take("GET /" + resource + " HTTP/1.1")
}

// take empties the header into a head.
func (w *headWriter) take(firstLine string) []byte {
	w.text.Reset()
	w.text.WriteString(firstLine + "\r\n")
	_ = w.header.Write(&w.text) // a buffer takes all
	w.text.WriteString("\r\n")
	clear(w.header)
	return w.text.Bytes()
}
