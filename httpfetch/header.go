package httpfetch

import (
	"maps"
	"net/http"
	"strings"

	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/http1"
)

// headers are the fixed part of every request. They are shared, and read-only.
type headers struct {
	// public goes to any origin, and into archives. private is that with the
	// user's other headers, any of which may be a secret.
	public, private *http1.Header
}

func newHeaders(config Config) headers {
	public := http.Header{"User-Agent": {config.UserAgent}, "Accept": {"*/*"}, "Accept-Encoding": {decode.Accepted}}
	if config.NoDecode {
		public.Set("Accept-Encoding", "identity")
	}
	given := http.Header{}
	for name, values := range config.Header {
		for _, value := range values {
			given.Add(name, value)
		}
	}
	for name, values := range given {
		if name == "User-Agent" || name == "From" || strings.HasPrefix(name, "Accept") {
			public[name] = values
		}
	}
	private := maps.Clone(public)
	maps.Copy(private, given)
	return headers{http1.NewHeader(public), http1.NewHeader(private)}
}

// header returns the headers for the present hop. Secrets go only to the origin of the URL as given.
func (d *download) header() *http1.Header {
	header, authorization := d.fetcher.headers.public, ""
	if !d.foreign && d.at.SameOrigin(d.start) {
		header, authorization = d.fetcher.headers.private, d.authorization
	}
	set := d.cookies.matching(d.at)
	if authorization == "" && len(set) == 0 && !d.forRobots && !d.asksForRest && !d.asksIfModified {
		return header
	}
	fields := header.Fields.Clone()
	if d.forRobots {
		fields.Del("Range") // all its rules count
	}
	if d.asksForRest {
		d.partial.askForRest(fields)
	}
	if d.asksIfModified {
		d.askIfModified(fields)
	}
	if authorization != "" {
		fields.Set("Authorization", authorization)
	}
	if len(set) > 0 {
		fields.Set("Cookie", cookieHeader(fields["Cookie"], set))
	}
	return http1.NewHeader(fields)
}
