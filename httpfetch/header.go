package httpfetch

import (
	"maps"
	"net/http"
	"strings"

	"github.com/urlflow/urlflow/httpfetch/internal/decode"
)

// headers are the fixed part of every request. They are shared, and read-only.
type headers struct {
	// public goes to any origin, and into archives. private is that with the
	// user's other headers, any of which may be a secret.
	public, private http.Header
}

func newHeaders(config Config) headers {
	h := headers{public: http.Header{"User-Agent": {config.UserAgent}, "Accept": {"*/*"}, "Accept-Encoding": {decode.Accepted}}}
	given := http.Header{}
	for name, values := range config.Header {
		for _, value := range values {
			given.Add(name, value)
		}
	}
	for name, values := range given {
		if name == "User-Agent" || name == "From" || strings.HasPrefix(name, "Accept") {
			h.public[name] = values
		}
	}
	h.private = maps.Clone(h.public)
	maps.Copy(h.private, given)
	return h
}

// header returns the headers for the present hop. Secrets go only to the origin of the URL as given.
func (d *download) header() http.Header {
	header, authorization := d.fetcher.headers.public, ""
	if !d.foreign && d.at.SameOrigin(d.start) {
		header, authorization = d.fetcher.headers.private, d.authorization
	}
	set := d.cookies.matching(d.at)
	if authorization == "" && len(set) == 0 && !d.forRobots {
		return header
	}
	header = header.Clone()
	if d.forRobots {
		header.Del("Range") // all its rules count
	}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	if len(set) > 0 {
		header.Set("Cookie", cookieHeader(header["Cookie"], set))
	}
	return header
}
