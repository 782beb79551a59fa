package httpfetch

import (
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/urlflow/urlflow/httpfetch/internal/decode"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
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

// header returns the headers for a hop. Secrets go only to the origin of the URL as given.
func (d *download) header(to weburl.Target, u *url.URL) http.Header {
	header, authorization := d.fetcher.headers.public, ""
	if !d.foreign && to.SameOrigin(d.start) {
		header, authorization = d.fetcher.headers.private, d.authorization
	}
	if authorization == "" && d.cookies == nil {
		return header
	}
	req := http.Request{Header: header.Clone()}
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	if d.cookies != nil {
		for _, cookie := range d.cookies.Cookies(u) {
			req.AddCookie(cookie)
		}
	}
	return req.Header
}

// keepCookies remembers a redirect's cookies for the rest of its chain.
func (d *download) keepCookies(u *url.URL, resp *http.Response) {
	cookies := resp.Cookies()
	if len(cookies) == 0 {
		return
	}
	if d.cookies == nil {
		d.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	}
	d.cookies.SetCookies(u, cookies)
}
