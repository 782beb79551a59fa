package httpfetch

import (
	"errors"
	"net/url"
	"strings"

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

// target is a normalised http or https URL, without credentials or fragment.
type target struct {
	scheme    string
	authority string // as in the Host header
	host      string // as from [Host]
	resource  string // path and query, as on the wire
}

func parseTarget(rawURL string) (target, error) {
	absolute, err := withScheme(rawURL)
	if err != nil {
		return target{}, err
	}
	if t, ok := plainTarget(absolute); ok {
		return t, nil
	}
	return fromWHATWG(whatwg.Parse(absolute))
}

// resolve returns where a Location header leads from t.
func (t target) resolve(location string) (target, error) {
	if next, ok := plainTarget(location); ok {
		return next, nil
	}
	return fromWHATWG(whatwg.ParseRef(t.String(), location))
}

func (t target) String() string {
	return t.scheme + "://" + t.authority + t.resource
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
	u.Opaque = path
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
	t.host = strings.TrimSuffix(strings.Trim(u.Hostname(), "[]"), ".")
	if t.host == "" || t.host[0] == '.' || len(t.host) > maxHostBytes {
		return target{}, errMalformed
	}
	// Only the whole URL tells an empty query from none.
	_, afterScheme, _ := strings.Cut(u.Href(true), "://")
	_, resource, _ := strings.Cut(afterScheme, "/")
	t.resource = "/" + resource
	return t, nil
}
