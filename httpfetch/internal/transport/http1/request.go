package http1

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/textproto"
	"slices"

	"golang.org/x/net/http/httpguts"
)

var errBadRequest = errors.New("the request has a character that HTTP does not allow")

// Header is that of any number of requests, checked and encoded once. It is read-only.
type Header struct {
	// Fields is what it was made of.
	Fields http.Header
	// host replaces that of the URL, unless it is empty.
	host          string
	lines         []byte
	valid, closes bool
}

// NewHeader takes fields with canonical names. Those that announce a body are not sent.
func NewHeader(fields http.Header) *Header {
	host, err := httpguts.PunycodeHostPort(fields.Get("Host"))
	h := &Header{Fields: fields, host: host, valid: err == nil, closes: asksToClose(fields)}
	// The order is that of net/http, which sends what goes through a proxy.
	if agent := fields.Get("User-Agent"); agent != "" {
		h.add("User-Agent", agent)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch name {
		case "Host", "User-Agent", "Content-Length", "Transfer-Encoding", "Trailer":
		default:
			for _, value := range fields[name] {
				h.add(name, value)
			}
		}
	}
	return h
}

func (h *Header) add(name, value string) {
	h.valid = h.valid && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
	h.lines = append(h.lines, name+": "+textproto.TrimString(value)+"\r\n"...)
}

// Host returns the Host field of a request to that authority.
func (h *Header) Host(authority string) string { return cmp.Or(h.host, authority) }

// Request is a GET, or a HEAD.
type Request struct {
	// Resource is the path and the query. Both are as on the wire.
	Authority, Resource string
	Header              *Header
	Head                bool
	// Spare, if set, holds the answer until it is next used. The answer's strings stay valid.
	Spare *Spare
}

func (r Request) append(b []byte) ([]byte, error) {
	host := r.Header.Host(r.Authority)
	if !r.Header.valid || !isWord(host) || !isWord(r.Resource) {
		return b, errBadRequest
	}
	method := "GET "
	if r.Head {
		method = "HEAD "
	}
	for _, text := range []string{method, r.Resource, " HTTP/1.1\r\nHost: ", host, "\r\n"} {
		b = append(b, text...)
	}
	return append(append(b, r.Header.lines...), "\r\n"...), nil
}

func isWord(text string) bool {
	for i := range len(text) {
		if text[i] <= ' ' || text[i] == del {
			return false
		}
	}
	return text != ""
}

func asksToClose(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Connection"], "close")
}
