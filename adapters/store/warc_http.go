package store

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
)

// responseHead describes the body as it is stored, which is decoded and in one piece.
func (w *warc) responseHead(status int, received http.Header, size int64) []byte {
	w.header["Content-Length"] = []string{strconv.FormatInt(size, 10)}
	for name, values := range received {
		switch name {
		case "Content-Length", "Transfer-Encoding", "Trailer":
		case "Content-Md5", "Content-Digest", "Repr-Digest", "Digest":
			w.header["X-Archive-Orig-"+name] = values // they may be of the coded bytes
		default:
			w.header[name] = values
		}
	}
	return w.takeHead("HTTP/1.1 " + strconv.Itoa(status) + " " + http.StatusText(status))
}

func (w *warc) requestHead(target string, sent http.Header) []byte {
	_, rest, _ := strings.Cut(target, "://")
	authority, resource, _ := strings.Cut(rest, "/")
	w.header["Host"] = []string{authority}
	maps.Copy(w.header, sent)
	return w.takeHead("GET /" + resource + " HTTP/1.1")
}

// takeHead empties the header into an HTTP head, which is valid until the next.
func (w *warc) takeHead(firstLine string) []byte {
	w.head.Reset()
	w.head.WriteString(firstLine + "\r\n")
	_ = w.header.Write(&w.head) // a buffer takes all
	w.head.WriteString("\r\n")
	clear(w.header)
	return w.head.Bytes()
}
