package httpfetch

import (
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const (
	// These limits are those of RFC 6265bis.
	maxCookieBytes, maxAttributeBytes = 4096, 1024
	maxCookieSeconds                  = 400 * 24 * 60 * 60
	// A chain takes no more than these, counting cookies that replace others.
	maxChainCookies, maxChainCookieBytes = 256, 64 << 10
)

// cookies are those of one chain. They are read and written here, since net/http
// drops or alters many that browsers send back. The zero value has none.
type cookies struct {
	jar          *cookiejar.Jar
	count, bytes int
}

// wereSet reports whether the chain has had any.
func (c *cookies) wereSet() bool { return c.jar != nil }

// keep takes the Set-Cookie lines of an answer.
func (c *cookies) keep(from weburl.Target, lines []string) {
	for _, line := range lines {
		cookie, ok := parseCookie(line)
		size := len(cookie.Name) + len(cookie.Value)
		if !ok || c.count == maxChainCookies || c.bytes+size > maxChainCookieBytes {
			continue
		}
		if c.jar == nil {
			c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
		}
		c.count, c.bytes = c.count+1, c.bytes+size
		c.jar.SetCookies(cookieURL(from), []*http.Cookie{&cookie})
	}
}

// matching returns those that go to a hop.
func (c *cookies) matching(to weburl.Target) []*http.Cookie {
	if c.jar == nil {
		return nil
	}
	return c.jar.Cookies(cookieURL(to))
}

// cookieURL leaves the path escaped, as it is in a Path attribute.
func cookieURL(t weburl.Target) *url.URL {
	path, _, _ := strings.Cut(t.Resource, "?")
	return &url.URL{Scheme: t.Scheme, Host: t.Authority, Path: path}
}

// cookieHeader joins the user's Cookie lines and a chain's cookies, which replace
// the user's of the same name.
func cookieHeader(given []string, set []*http.Cookie) string {
	var pairs []string
	for pair := range strings.SplitSeq(strings.Join(given, ";"), ";") {
		name, _ := cutPair(pair)
		replaced := slices.ContainsFunc(set, func(c *http.Cookie) bool { return c.Name == name })
		if pair = trimBlanks(pair); pair != "" && !replaced {
			pairs = append(pairs, pair)
		}
	}
	for _, c := range set {
		if c.Name == "" {
			pairs = append(pairs, c.Value)
		} else {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// parseCookie reads a Set-Cookie line by RFC 6265bis. Only a control byte other than
// a tab, or its size, rules a cookie out.
func parseCookie(line string) (c http.Cookie, ok bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	if c.Name, c.Value = cutPair(pair); !strings.Contains(pair, "=") {
		c.Name, c.Value = "", c.Name
	}
	for attribute := range strings.SplitSeq(attributes, ";") {
		if name, value := cutPair(attribute); len(value) <= maxAttributeBytes {
			setAttribute(&c, name, value)
		}
	}
	size := len(c.Name) + len(c.Value)
	return c, 0 < size && size <= maxCookieBytes && httpguts.ValidHeaderFieldValue(line)
}

func setAttribute(c *http.Cookie, name, value string) {
	switch strings.ToLower(name) {
	case "domain":
		c.Domain = value
	case "path":
		c.Path = value
	case "secure":
		c.Secure = true
	case "expires":
		if at, ok := cookieDate(value); ok {
			c.Expires = at
		}
	case "max-age":
		switch seconds, err := strconv.Atoi(value); {
		case errors.Is(err, strconv.ErrSyntax):
		case seconds > 0:
			c.MaxAge = min(seconds, maxCookieSeconds)
		default:
			c.MaxAge = -1
		}
	}
}

// cookieDate reads the spellings that are in use. As in browsers, neither the weekday
// nor the zone counts.
func cookieDate(text string) (at time.Time, ok bool) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,-", r) })
	for ; len(fields) >= 4; fields = fields[1:] {
		for _, layout := range []string{"2 Jan 2006 15:04:05", "2 Jan 06 15:04:05", "Jan 2 15:04:05 2006", "Jan 2 2006 15:04:05"} {
			if at, err := time.Parse(layout, strings.Join(fields[:4], " ")); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

func cutPair(text string) (name, value string) {
	name, value, _ = strings.Cut(text, "=")
	return trimBlanks(name), trimBlanks(value)
}

func trimBlanks(text string) string { return strings.Trim(text, " \t") }
