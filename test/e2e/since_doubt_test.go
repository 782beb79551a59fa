package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// Every page changes, and yet the server answers any condition as if it had not.
func TestSinceDoubtsWhatWouldHideAChange(t *testing.T) {
	t.Parallel()
	const november, december = "Sat, 01 Nov 2025 10:00:00 GMT", "Mon, 01 Dec 2025 10:00:00 GMT"
	pages := map[string]struct{ header, first, later string }{
		"now":     {header: "Last-Modified"},
		"1970":    {"Last-Modified", "Thu, 01 Jan 1970 00:00:01 GMT", "Thu, 01 Jan 1970 00:00:01 GMT"},
		"future":  {"Last-Modified", "Fri, 01 Jan 2100 00:00:00 GMT", ""},
		"older":   {"Last-Modified", december, november},
		"retag":   {"ETag", `"1"`, `"2"`},
		"refuses": {"ETag", `"1"`, `"1"`},
		"part":    {"ETag", `"1"`, `"1"`},
		"tagged":  {"ETag", `"1"`, `"1"`},
	}
	var later atomic.Bool
	site := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path[1:]
		page := pages[name]
		if w.Header().Set(page.header, page.first); later.Load() {
			w.Header().Set(page.header, page.later)
			w.Header().Set("X-Robots-Tag", map[string]string{"tagged": "noai"}[name])
		} else if name == "now" {
			w.Header().Set(page.header, time.Now().UTC().Format(http.TimeFormat))
		}
		switch conditional := r.Header.Get("If-None-Match")+r.Header.Get("If-Modified-Since") != ""; {
		case conditional && name == "refuses":
			w.WriteHeader(http.StatusPreconditionFailed)
		case conditional:
			w.WriteHeader(http.StatusNotModified)
		case name == "part" && !later.Load():
			w.Header().Set("Content-Range", "bytes 0-4/5")
			w.WriteHeader(http.StatusPartialContent)
		}
		fmt.Fprint(w, later.Load())
	})).URLs[0]
	user, want := harness.New(t), map[string]string{}
	var urls []string
	for name := range pages {
		urls, want[name] = append(urls, site+"/"+name), "ok 200"
	}
	want["tagged"] = "robots_denied 304"
	flags := append(strings.Fields("--ignore-robots --deny-robots-tag noai"), urls...)
	user.Run(fetchInto("first", flags...)...).Expect(0)
	later.Store(true)
	user.Run(fetch(append(flags, "--since", "first")...)...).Expect(0)
	endings(t, user.Output("out"), want)
}
