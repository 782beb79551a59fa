package e2e_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// replayed is what of a result a replay has to repeat.
func replayed(r harness.Result) harness.Result {
	r.Attempts, r.DurationMS, r.Path, r.Offset = 0, 0, "", 0
	if r.SHA256 == "" {
		r.FetchedAt, r.ETag, r.LastModified = time.Time{}, "", "" // a failure's record has no validators, and always a date
	}
	return r
}

func TestEveryEndingIsReplayedAsItWas(t *testing.T) {
	t.Parallel()
	var visits atomic.Int64
	to := func(path string) http.HandlerFunc { return http.RedirectHandler(path, http.StatusFound).ServeHTTP }
	raw := func(rest string) http.HandlerFunc { return origin.Raw("HTTP/1.1 " + rest) }
	site := map[string]struct {
		outcome string
		serve   http.HandlerFunc
	}{
		"/page":       {"ok", raw("200 OK\r\nETag: \"v1\"\r\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\r\n\r\nthe page")},
		"/empty":      {"ok", raw("204 No Content\r\n\r\n")},
		"/moved":      {"ok", to("/page")},
		"/a|b":        {"ok", origin.Pages(0)},
		"/a%7Cb":      {"http_error", http.NotFound},
		"/gone":       {"http_error", raw("410 Gone\r\nContent-Type: text/html\r\n\r\nsorry")},
		"/to-gone":    {"http_error", to("/gone")},
		"/busy":       {"http_error", raw("500 Oops\r\n\r\n")},
		"/challenge":  {"http_error", raw("200 OK\r\nCf-Mitigated: challenge\r\n\r\nwait")},
		"/loop":       {"too_many_redirects", to("/loop")},
		"/to-ftp":     {"bad_response", to("ftp://a.test/")},
		"/junk":       {"bad_response", origin.Raw("no HTTP at all\r\n\r\n")},
		"/short":      {"truncated", raw("200 OK\r\nContent-Length: 100\r\n\r\nhello")},
		"/large":      {"too_large", raw("200 OK\r\n\r\n" + strings.Repeat("x", 5000))},
		"/hangs-up":   {"connect_error", origin.Raw("")},
		"/private":    {"robots_denied", origin.Pages(0)},
		"/to-private": {"robots_denied", to("/private")},
		"/robots.txt": {"ok", raw("200 OK\r\n\r\nUser-agent: *\nDisallow: /private\n")},
		"/counter":    {"ok", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, visits.Add(1)) }},
		"/to-counter": {"ok", to("/counter")},
		"/coded": {"ok", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			coder := gzip.NewWriter(w)
			defer coder.Close()
			fmt.Fprint(coder, "the page")
		}},
		// These two answer only a chain that has been given a cookie.
		"/members": {"truncated", withCookie(raw("200 OK\r\nContent-Length: 9\r\n\r\n"))},
		"/shop":    {"ok", withCookie(to("/login?/shop"))},
		"/login": {"ok", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "seen=1")
			http.Redirect(w, r, "/"+strings.TrimPrefix(r.URL.RawQuery, "/"), http.StatusSeeOther)
		}},
		"/to-members": {"ok", to("/login?/members")},
	}
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, _, _ := strings.Cut(r.RequestURI, "?")
		if page, known := site[path]; known {
			page.serve(w, r)
		}
	}))
	urls, want := []string{"no URL"}, map[string]string{"no URL": "invalid_url"}
	for path, page := range site {
		urls, want[farm.URLs[0]+path] = append(urls, farm.URLs[0]+path), page.outcome
	}
	user := harness.New(t)
	list := user.WriteList("urls.txt", urls)
	user.Run(fetch(list, "--store", "warc", "--retries", "0", "--max-body", "4KiB", "--shard-size", "8KiB")...).Expect(0)
	live, requests := user.Output("out").OneEach(urls), len(farm.Requests())

	// The second replay is of the first one's archive.
	for _, run := range [][2]string{{"out", "again"}, {"again", "third"}} {
		user.Run("fetch", list, "--fetcher", "replay", "--replay", run[0]+"/warc", "--out", run[1], "--store", "warc").Expect(0)
		for url, got := range user.Output(run[1]).OneEach(urls) {
			if got.Outcome != want[url] || !reflect.DeepEqual(replayed(got), replayed(live[url])) {
				t.Errorf("from %s: got %+v, want %s, as in %+v", run[0], got, want[url], live[url])
			}
		}
	}
	if len(farm.Requests()) != requests {
		t.Error("a replay made a request")
	}
}

func withCookie(otherwise http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) == 0 {
			otherwise(w, r)
			return
		}
		fmt.Fprint(w, "welcome")
	}
}

func TestARevisitIsReplayedWithAndWithoutItsOriginal(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/tagged", http.StatusFound)
			return
		case "/tagged":
			w.Header().Set("Etag", `"v1"`)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("the page"))
	}))
	user, urls := harness.New(t), []string{farm.URLs[0] + "/tagged", farm.URLs[0] + "/plain", farm.URLs[0] + "/moved"}
	list := user.WriteList("urls.txt", urls)
	user.Run(fetch(list, "--store", "warc")...).Expect(0)
	user.Run("fetch", list, "--out", "later", "--since", "out", "--store", "warc", "--allow-private", "--rate", "0").Expect(0)
	live := user.Output("later").OneEach(urls)
	replay := func(out string, args ...string) harness.Output {
		user.Run(append([]string{"fetch", "--fetcher", "replay", "--out", out}, args...)...).Expect(0)
		return user.Output(out)
	}

	for _, run := range [][2]string{{"later", "alone"}, {"alone", "third"}} {
		for url, got := range replay(run[1], list, "--replay", run[0]+"/warc", "--store", "warc").OneEach(urls) {
			if want := live[url]; got.Outcome != "not_modified" || got.Status != want.Status || got.FinalURL != want.FinalURL || !got.Describes("the page") {
				t.Errorf("from %s: got %+v, want %+v", run[0], got, want)
			}
		}
	}
	both := replay("both", list, "--replay", "out/warc", "--replay", "later/warc")
	for url, got := range both.AllOK(urls, func(string) string { return "the page" }) {
		if got.Status != http.StatusOK || !got.FetchedAt.Equal(live[url].FetchedAt) {
			t.Errorf("got %+v, want the later visit", got)
		}
	}
	both.CheckFiles()

	summed := user.WriteFile("sums.csv", "url,sha256\n"+urls[0]+","+strings.Repeat("0", 64)+"\n")
	if got := replay("summed", summed, "--replay", "later/warc", "--checksum-column", "sha256").Results()[0]; got.Outcome != "checksum_mismatch" {
		t.Errorf("with another checksum: got %+v", got)
	}
}

func TestARangeThatWasAskedForIsReplayed(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("the page"))
	}))
	user, urls := harness.New(t), farm.List(1)
	user.Run(fetch(urls[0], "--store", "warc", "--header", "Range: bytes=0-2", "--ignore-robots")...).Expect(0)
	user.Run("fetch", urls[0], "--fetcher", "replay", "--replay", "out/warc", "--out", "again").Expect(0)
	user.Output("again").AllOK(urls, func(string) string { return "the" })
}
