// Package weburl reads URLs as browsers do.
package weburl

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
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

// Host returns only the host of what [Parse] would, and sooner. It is the one
// spelling by which hosts are compared.
func Host(rawURL string) (string, error) {
	absolute, err := withScheme(rawURL)
	if err != nil {
		return "", err
	}
	if t, _, ok := plainOrigin(absolute); ok {
		return t.Host, nil
	}
	t, err := fromWHATWG(whatwg.Parse(absolute))
	return t.Host, err
}

// Name is [Host] for a host as a person writes it, with or without a port.
func Name(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil && addr.Is6() {
		host = "[" + host + "]"
	}
	if strings.ContainsAny(host, "/*") {
		return "", errMalformed
	}
	return Host("//" + host)
}

// Target is a normalised http or https URL, without credentials or fragment.
type Target struct {
	Scheme    string
	Authority string // as in the Host header
	Host      string // as from [Host]
	Resource  string // path and query, as on the wire
	// origin spares each of its many uses an allocation. It may be a part of the whole URL.
	origin string
}

// Parse reads a URL as browsers do. It also returns the Authorization header for the URL's credentials, if any.
func Parse(rawURL string) (t Target, authorization string, err error) {
	absolute, err := withScheme(rawURL)
	if err != nil {
		return Target{}, "", err
	}
	if t, ok := plainTarget(absolute); ok {
		return t, "", nil
	}
	u, err := whatwg.Parse(escapeBrokenText(absolute))
	if t, err = fromWHATWG(u, err); err != nil {
		return Target{}, "", err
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

// Resolve returns where a Location header leads from t.
func (t Target) Resolve(location string) (Target, error) {
	if next, ok := plainTarget(location); ok {
		return next, nil
	}
	return fromWHATWG(whatwg.ParseRef(t.String(), escapeBrokenText(location)))
}

func (t Target) String() string {
	return t.Origin() + t.Resource
}

// Origin is the scheme, host and port.
func (t Target) Origin() string {
	if t.origin != "" {
		return t.origin
	}
	return t.Scheme + "://" + t.Authority
}

// SameOrigin reports whether the two have one [Target.Origin].
func (t Target) SameOrigin(other Target) bool {
	return t.Scheme == other.Scheme && t.Authority == other.Authority
}

// Port is the URL's own, or else that of its scheme.
func (t Target) Port() string {
	if port := (&url.URL{Host: t.Authority}).Port(); port != "" {
		return port
	}
	if t.Scheme == "https" {
		return "443"
	}
	return "80"
}

// DialAddress is the host and the port, as a dialler and TLS take them.
func (t Target) DialAddress() string { return net.JoinHostPort(t.Host, t.Port()) }

// WireURL is [Target.URL] for a request that may go to a proxy. That needs the
// origin, which net/http does not put before an opaque path.
func (t Target) WireURL(proxied bool) *url.URL {
	u := t.URL()
	if proxied && t.Scheme == "http" && u.Opaque != "" && !strings.HasPrefix(u.Opaque, "//") {
		u.Opaque = "//" + t.Authority + u.Opaque
	}
	return u
}

// URL returns a URL that net/http puts on the wire exactly as t is.
func (t Target) URL() *url.URL {
	path, query, hasQuery := strings.Cut(t.Resource, "?")
	u := &url.URL{Scheme: t.Scheme, Host: t.Authority, RawPath: path, RawQuery: query, ForceQuery: hasQuery}
	var err error
	if u.Path, err = url.PathUnescape(path); err == nil && u.EscapedPath() == path {
		return u
	}
	// net/url would escape again what browsers leave alone, such as a stray %.
	u.Path, u.Opaque = path, path
	if strings.HasPrefix(path, "//") {
		u.Opaque = "//" + t.Authority + path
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

func fromWHATWG(u *whatwg.Url, err error) (Target, error) {
	if err != nil {
		return Target{}, errMalformed
	}
	t := Target{Scheme: u.Scheme(), Authority: u.Host()}
	if t.Scheme != "http" && t.Scheme != "https" {
		return Target{}, errScheme
	}
	t.Host = strings.TrimSuffix(strings.Trim(u.Hostname(), "[]"), ".")
	if t.Host == "" || t.Host[0] == '.' || len(t.Host) > maxHostBytes {
		return Target{}, errMalformed
	}
	// Only the whole URL tells an empty query from none.
	_, afterScheme, _ := strings.Cut(u.Href(true), "://")
	_, resource, _ := strings.Cut(afterScheme, "/")
	t.Resource, t.origin = "/"+resource, t.Origin()
	return t, nil
}

// basicAuthorization takes a user name and a password as a URL escapes them.
func basicAuthorization(user, password string) string {
	if user == "" && password == "" {
		return ""
	}
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(unescape(user)+":"+unescape(password)))
}
