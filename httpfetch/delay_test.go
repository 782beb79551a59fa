package httpfetch

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
)

// RFC 9110, section 10.2.3.
func TestARedirectIsFollowedAfterItsRetryAfter(t *testing.T) {
	const cookie, date = "\r\nSet-Cookie: a=1", "Sat, 01 Jan 2000 00:10:00 GMT" // the fake clock begins at midnight
	for name, c := range map[string]struct {
		// path gives that status and Retry-After. "/a" leads to "/b", and all else to "/end".
		path, status, after string
		unqueued            bool
		outcome             core.Outcome
		waits               time.Duration
		// heldFor is the host of the first deferral.
		heldFor string
	}{
		"short":                    {"/a", "301", "2", false, core.OK, 2 * time.Second, ""},
		"junk":                     {"/a", "302", "soon", false, core.OK, 0, ""},
		"long":                     {"/a", "303", "600", false, core.OK, 10 * time.Minute, "http://192.0.2.1"},
		"a date at the second hop": {"/b", "307", date, false, core.OK, 10 * time.Minute, "http://192.0.2.1"},
		"with a cookie":            {"/a", "308", "600" + cookie, false, core.OK, 10 * time.Minute, ""},
		"too long with a cookie":   {"/a", "302", "3601" + cookie, false, core.Throttled, 0, ""},
		"without a queue":          {"/b", "302", "50", true, core.OK, 50 * time.Second, ""},
		"too long without a queue": {"/a", "302", "61", true, core.Throttled, 0, ""},
		"short, of robots.txt":     {robots.Path, "302", "2", false, core.OK, 2 * time.Second, ""},
		"long, of robots.txt":      {robots.Path, "301", "600", false, core.OK, 10 * time.Minute, "192.0.2.1"},
		"too long, of robots.txt":  {robots.Path, "302", "61", true, core.RobotsUnreachable, 0, ""},
		"robots.txt with a cookie": {robots.Path, "302", "600" + cookie, false, core.OK, 10 * time.Minute, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newMemoryWeb(t, func(r *http.Request) string {
				location := "\r\nLocation: /end"
				if r.URL.Path == "/a" {
					location = "\r\nLocation: /b"
				}
				switch r.URL.Path {
				case "/end":
					return "200"
				case c.path:
					return c.status + location + "\r\nRetry-After: " + c.after
				}
				return "302" + location
			})
			w.fetcher.config.Retries = 0
			q := w.queue("1/a", 1)
			if c.unqueued {
				q.Queue = nil
			}

			got, heldFor := q.step(), ""
			if got.Deferral != nil {
				heldFor = got.Deferral.Host
				got = q.finish() // which comes back too early at first
			}

			if late := w.age() - c.waits; got.Outcome != c.outcome || heldFor != c.heldFor || late < 0 || late > 2*time.Second {
				t.Errorf("%s: got %+v after %s, held for %q", name, got, w.age(), heldFor)
			}
			if got.Attempts > 1 || got.Duration > 0 || w.count("1"+c.path) != 1 {
				t.Errorf("%s: got %+v after %v", name, got, w.requests)
			}
		})
	}
}

func TestRedirectsThatKeepAskingForAWaitEnd(t *testing.T) {
	for after, want := range map[string]string{
		"600":                      "too_many_redirects 11",
		"600\r\nSet-Cookie: a=1":   "throttled 7",
		"2\r\nSet-Cookie: again=1": "too_many_redirects 11",
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newMemoryWeb(t, pages(always("302\r\nLocation: /a\r\nRetry-After: "+after)))
			if got := w.queue("1/a", 1).finish(); fmt.Sprint(got.Outcome, " ", w.count("1/a")) != want {
				t.Errorf("%q: got %+v after %s", after, got, strings.Join(w.requests, " "))
			}
		})
	}
}
