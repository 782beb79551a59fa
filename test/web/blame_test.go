package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestMalformedPagesDoNotTakeTheirHostDown(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{"/junk": origin.Raw("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab")})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})
	for range 20 {
		c.get(farm.URLs[0] + "/junk").want(core.BadResponse)
	}
	c.get(farm.URLs[0] + "/a").want(core.OK)
}

func TestAMomentsFailuresDoNotTakeAHostDown(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, atFirst(8, origin.Raw(""), origin.Pages(0)))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, RetryWait: 500 * time.Millisecond})
	c.getAll(farm.List(8))
	c.get(farm.URLs[0] + "/a").want(core.OK)
}

func TestARedirectWithinAHostGetsPastALongCrawlDelay(t *testing.T) {
	t.Parallel()
	const delay = 300 * time.Millisecond
	target := origin.Start(t, 1, routes{})
	start := origin.Start(t, 1, routes{"/robots.txt": text("User-agent: *\nCrawl-delay: 0.3")})
	c, url := newClient(t, httpfetch.Config{MaxWait: delay / 10}), via(start.URLs[0], target.URLs[0]+"/a")

	got := c.get(url)
	if got.Deferral != nil { // the first hop may be put off, and no later one
		time.Sleep(time.Until(got.Deferral.Until))
		got = c.get(url)
	}

	got.want(core.OK)
	wantPaths(t, target.Requests(), "/robots.txt", "/a")
}

func TestAProxyThatSpeaksAnotherProtocolIsNoURLsFault(t *testing.T) {
	t.Parallel()
	plain, site := origin.Start(t, 1, routes{}), origin.Start(t, 1, routes{})
	user := harness.New(t)
	user.Run(fetch(site.URLs[0], "--proxy", strings.Replace(plain.URLs[0], "http:", "https:", 1))...).Expect(1, "proxy")
	if count := user.Output("out").Count(); count != 0 {
		t.Errorf("%d URLs were blamed", count)
	}
}

func TestOnePagesOwn407IsItsResult(t *testing.T) {
	t.Parallel()
	proxy := origin.Start(t, 1, routes{"/b": reply(http.StatusProxyAuthRequired, "")})
	site := origin.Start(t, 1, routes{}).URLs[0]
	results := download(harness.New(t), []string{site + "/b", site + "/a"}, "--proxy", proxy.URLs[0])
	wantOutcome(t, results, "http_error", site+"/b")
	wantOutcome(t, results, "ok", site+"/a")
}
