package httpfetch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

// cookiesFor returns the Cookie header for a URL, after an answer of https://www.site.co.uk/a%20b/c.
func cookiesFor(t *testing.T, url string, lines ...string) string {
	t.Helper()
	from, _, _ := weburl.Parse("https://www.site.co.uk/a%20b/c?d/e")
	to, err := from.Resolve(url)
	if err != nil {
		t.Fatal(err)
	}
	var c cookies
	c.keep(from, lines)
	return cookieHeader(nil, c.matching(to))
}

func TestWhichCookiesAreKept(t *testing.T) {
	long := "a=" + strings.Repeat("x", maxCookieBytes-1)
	for lines, want := range map[string]string{
		" a b \t= c d ; HttpOnly": "a b=c d",
		"=a=b":                    "a=b",
		"a\nb":                    "b",
		"a=\n=\n;b=1":             "a=",
		"a=1\nb=2\nA=3\na=4":      "a=4; b=2; A=3",
		"a=1; Path=/\na=2":        "a=2; a=1",
		long:                      long,
		long + "x":                "",

		"a=\x00\nb\x7f=1\nc=1\rX: y\nd=1; \x01\ne=1\t2": "e=1\t2",

		"a=1\na=; Max-Age=0":                                    "",
		"a=1\na=; max-age = -1":                                 "",
		"a=1; Max-Age=soon":                                     "a=1",
		"a=1; Max-Age=99999999999999999999":                     "a=1",
		"a=1; Max-Age=9; Expires=Thu, 01 Jan 1970 00:00:00 GMT": "a=1",
		"a=1\na=; Expires=Thu, 01 Jan 1970 00:00:00 GMT":        "",
		"a=1\na=; expires=Thursday, 01-Jan-70 00:00:01 GMT":     "",
		"a=1\na=; EXPIRES=Thu Jan  1 00:00:00 1970":             "",
		"a=1\na=; Expires=1 jan 1970 00:00:00 +0000":            "",
		"a=1; Expires=Fri, 31-Dec-9999 23:59:59 GMT":            "a=1",
		"a=1; Expires=never":                                    "a=1",
	} {
		if got := cookiesFor(t, "c", strings.Split(lines, "\n")...); got != want {
			t.Errorf("%.80q gave %.80q, want %.80q", lines, got, want)
		}
	}
}

func TestWhereACookieGoes(t *testing.T) {
	for _, c := range []struct {
		attributes, url string
		sent            bool
	}{
		{"", "/a%20b/x", true},
		{"", "/x", false},
		{"Path=/a%20b", "/a%20b?x", true},
		{"Path=/a", "/ab", false},
		{"Path = /", "http://www.site.co.uk:81/", true},
		{"Path=/; secure = ü", "http://www.site.co.uk/", false},
		{"Path=/; Secure", "/", true},
		{"Path=/", "//sub.www.site.co.uk/", false},
		{"Path=/; Domain=.SITE.co.uk", "//cdn.site.co.uk/", true},
		{"Path=/; Domain=co.uk", "//other.co.uk/", false},
		{"Path=/; Domain=co.uk", "/", false},
		{"Path=/; Domain=other.co.uk", "//other.co.uk/", false},
		{"Path=/; Domain=sïte.co.uk", "/", false},
		{"Path=/; Path=/" + strings.Repeat("x", maxAttributeBytes), "/", true},
	} {
		if got := cookiesFor(t, c.url, "a[]={}; "+c.attributes); (got != "") != c.sent {
			t.Errorf("with %.40q, %s got %q", c.attributes, c.url, got)
		}
	}
}

func TestAChainsCookiesAreBounded(t *testing.T) {
	for size, want := range map[int]int{1: maxChainCookies, 4000: 16} {
		var lines []string
		for i := range 1000 {
			lines = append(lines, fmt.Sprint(i, "=", strings.Repeat("x", size)))
		}
		if got := strings.Count(cookiesFor(t, "c", lines...), "="); got != want {
			t.Errorf("%d cookies of %d bytes were sent, want %d", got, size, want)
		}
	}
}
