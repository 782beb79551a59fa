package httpfetch

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// None of these quotes the input, which may hold credentials.
var (
	errEmptyURL  = errors.New("the URL is empty")
	errNotURL    = errors.New("this is not a URL, as it has neither a scheme nor a host name")
	errScheme    = errors.New("only http and https URLs are fetched")
	errMalformed = errors.New("the URL has no valid host name or port")
)

// Host returns the host of a URL: its host name in lower case and punycode,
// without port, trailing dot or the brackets of an IPv6 address.
//
// The URL is read as browsers read it, and is taken as https if it has no
// scheme. A bare word is no URL. The text of an error is one sentence for a
// person, without credentials.
func Host(rawURL string) (string, error) {
	absolute, err := withScheme(rawURL)
	if err != nil {
		return "", err
	}
	if t, _, ok := plainOrigin(absolute); ok {
		return t.host, nil
	}
	t, err := fromWHATWG(whatwg.Parse(absolute))
	return t.host, err
}

// Normalize returns the URL that a [Fetcher] requests for this one: read as by
// [Host], escaped as on the wire, and without credentials or fragment.
func Normalize(rawURL string) (string, error) {
	t, _, err := parseTarget(rawURL)
	if err != nil {
		return "", err
	}
	return t.String(), nil
}

// target is a normalised http or https URL, without credentials or fragment.
type target struct {
	scheme    string
	authority string // as in the Host header
	host      string // as from [Host]
	resource  string // path and query, as on the wire
}

// parseTarget also returns the Authorization header for the URL's credentials, if any.
func parseTarget(rawURL string) (t target, authorization string, err error) {
	absolute, err := withScheme(rawURL)
	if err != nil {
		return target{}, "", err
	}
	if t, ok := plainTarget(absolute); ok {
		return t, "", nil
	}
	u, err := whatwg.Parse(escapeBrokenText(absolute))
	if t, err = fromWHATWG(u, err); err != nil {
		return target{}, "", err
	}
	return t, basicAuthorization(u.Username(), u.Password()), nil
}

// escapeBrokenText keeps bytes that are not UTF-8, as browsers do in a Location.
func escapeBrokenText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var escaped []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, "%%%02X", text[0])
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}

// resolve returns where a Location header leads from t.
func (t target) resolve(location string) (target, error) {
	if next, ok := plainTarget(location); ok {
		return next, nil
	}
	return fromWHATWG(whatwg.ParseRef(t.String(), escapeBrokenText(location)))
}

func (t target) String() string {
	return t.scheme + "://" + t.authority + t.resource
}

func (t target) origin() string { return t.scheme + "://" + t.authority }

func (t target) sameOrigin(other target) bool {
	return t.scheme == other.scheme && t.authority == other.authority
}

func (t target) port() string {
	if port := (&url.URL{Host: t.authority}).Port(); port != "" {
		return port
	}
	if t.scheme == "https" {
		return "443"
	}
	return "80"
}

func trimDot(host string) string { return strings.TrimSuffix(host, ".") }

// wireURL is u, the URL of t, for a request that may go to a proxy. That needs
// the origin, which net/http does not put before an opaque path.
func (t target) wireURL(u *url.URL, proxied bool) *url.URL {
	if !proxied || t.scheme != "http" || u.Opaque == "" || strings.HasPrefix(u.Opaque, "//") {
		return u
	}
	absolute := *u
	absolute.Opaque = "//" + t.authority + u.Opaque
	return &absolute
}

// url returns a URL that net/http puts on the wire exactly as t is.
func (t target) url() *url.URL {
	path, query, hasQuery := strings.Cut(t.resource, "?")
	u := &url.URL{Scheme: t.scheme, Host: t.authority, RawPath: path, RawQuery: query, ForceQuery: hasQuery}
	var err error
	if u.Path, err = url.PathUnescape(path); err == nil && u.EscapedPath() == path {
		return u
	}
	// net/url would escape again what browsers leave alone, such as a stray %.
	u.Path, u.Opaque = path, path
	if strings.HasPrefix(path, "//") {
		u.Opaque = "//" + t.authority + path
	}
	return u
}

// withScheme trims the user's text, and adds https if it begins with a host.
func withScheme(rawURL string) (string, error) {
	text := strings.TrimFunc(rawURL, func(r rune) bool { return r <= ' ' })
	scheme, _, hasColon := strings.Cut(text, ":")
	switch {
	case text == "":
		return "", errEmptyURL
	case hasColon && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")):
		return text, nil
	case strings.HasPrefix(text, "//"):
		return "https:" + text, nil
	}

	authority, hasPath := text, false
	if end := strings.IndexAny(text, `/\?#`); end >= 0 {
		authority, hasPath = text[:end], text[end] == '/'
	}
	_, port, hasPort := strings.Cut(authority[strings.LastIndexByte(authority, ']')+1:], ":")
	switch {
	case authority == "" || strings.ContainsAny(authority, " \t\r\n"):
		return "", errNotURL
	case hasPort && !isNumber(port):
		return "", errScheme
	case strings.Contains(authority, "@"), !hasPath && !strings.ContainsAny(authority, ".:"):
		return "", errNotURL
	}
	return "https://" + text, nil
}

func fromWHATWG(u *whatwg.Url, err error) (target, error) {
	if err != nil {
		return target{}, errMalformed
	}
	t := target{scheme: u.Scheme(), authority: u.Host()}
	if t.scheme != "http" && t.scheme != "https" {
		return target{}, errScheme
	}
	t.host = trimDot(strings.Trim(u.Hostname(), "[]"))
	if t.host == "" || t.host[0] == '.' || len(t.host) > maxHostBytes {
		return target{}, errMalformed
	}
	// Only the whole URL tells an empty query from none.
	_, afterScheme, _ := strings.Cut(u.Href(true), "://")
	_, resource, _ := strings.Cut(afterScheme, "/")
	t.resource = "/" + resource
	return t, nil
}
