package http1

import (
	"errors"
	"net/http"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

var errBadRequest = errors.New("the request has a character that HTTP does not allow")

// Request is a GET.
type Request struct {
	// Resource is the path and the query, as on the wire.
	Host, Resource string
	// Header has canonical names. Host, and those that announce a body, are left out.
	Header http.Header
}

func (r Request) append(b []byte) ([]byte, error) {
	host, err := httpguts.PunycodeHostPort(r.Host)
	if err != nil || !isWord(host) || !isWord(r.Resource) {
		return b, errBadRequest
	}
	b = append(append(append(b, "GET "...), r.Resource...), " HTTP/1.1\r\n"...)
	b = appendField(b, "Host", host)

	// The order is that of net/http, which sends what goes through a proxy.
	names := make([]string, 0, 8)
	for name := range r.Header {
		switch name {
		case "Host", "Content-Length", "Transfer-Encoding", "Trailer":
		default:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if i := slices.Index(names, "User-Agent"); i > 0 {
		copy(names[1:], names[:i])
		names[0] = "User-Agent"
	}
	for _, name := range names {
		for _, value := range r.Header[name] {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return b, errBadRequest
			}
			if value = textproto.TrimString(value); value != "" || name != "User-Agent" {
				b = appendField(b, name, value)
			}
		}
	}
	return append(b, "\r\n"...), nil
}

func appendField(b []byte, name, value string) []byte {
	return append(append(append(append(b, name...), ": "...), value...), "\r\n"...)
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || isControl(r) })
}

func asksToClose(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Connection"], "close")
}
