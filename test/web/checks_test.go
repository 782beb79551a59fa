package web_test

import (
	"crypto/md5"  //nolint:gosec // a list's checksum
	"crypto/sha1" //nolint:gosec // the same
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestChecksums(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"files", "tar", "warc", "none"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			large := origin.Noise(1, fileSize)
			pages := routes{
				"/heals": atFirst(1, text("damaged"), text("good")), "/large": origin.NewFile(large, origin.Break{At: fileSize / 2}),
				"/wrong": origin.NewFile(large), "/coded": reply(200, gzipped("good"), "Content-Encoding", "gzip"),
			}
			good := []byte("good")
			rows := map[string]struct {
				cell, outcome string
				requests      int
			}{
				"/sha256": {fmt.Sprintf("sha256:%x", sha256.Sum256(good)), "ok", 1},
				"/sha1":   {fmt.Sprintf("SHA1:%X", sha1.Sum(good)), "ok", 1},    //nolint:gosec // see above
				"/coded":  {fmt.Sprintf("%x", md5.Sum(good)), "ok", 1},          //nolint:gosec // see above
				"/large":  {fmt.Sprintf("%x", md5.Sum([]byte(large))), "ok", 2}, //nolint:gosec // see above
				"/empty":  {"", "ok", 1},
				"/heals":  {fmt.Sprintf("%x", sha256.Sum256(good)), "ok", 2},
				"/wrong":  {fmt.Sprintf("%x", sha256.Sum256(good)), "checksum_mismatch", 2},
				"/junk":   {"n/a", "checksum_mismatch", 0},
			}
			for path := range rows {
				if pages[path] == nil {
					pages[path] = text("good")
				}
			}
			farm, user := origin.Start(t, 1, pages), harness.New(t)
			var urls []string
			lines := []string{"url,notes,Sum"}
			for path, row := range rows {
				urls = append(urls, farm.URLs[0]+path)
				// A wide row's columns wait on the disk.
				lines = append(lines, farm.URLs[0]+path+","+strings.Repeat("x", 5000*(len(path)%2))+","+row.cell)
			}
			user.Run(fetch(user.WriteList("list.csv", lines), "--checksum-column", "sum", "--retries", "1", "--store", store, "--fail")...).Expect(3)

			out, requests := user.Output("out"), farm.Requests().CountByURL()
			out.CheckStore(store)
			for url, got := range out.OneEach(urls) {
				want := rows[strings.TrimPrefix(url, farm.URLs[0])]
				if got.Outcome != want.outcome || requests[url] != want.requests || got.Outcome != "ok" && (!strings.Contains(got.Error, want.cell) || got.Path != "") {
					t.Errorf("after %d requests, got %.300v, want %+v", requests[url], got, want)
				}
			}
		})
	}
}

func TestAChecksumColumnThatQueuedRowsLackIsWarnedOf(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	site := origin.Start(t, 1, routes{"/a": atFirst(1, reply(404, ""), text("a"))}).URLs[0]
	download(user, []string{site + "/a"})
	list := user.WriteFile("sums.csv", "url,sha256\n"+site+"/b,"+strings.Repeat("0", 64)+"\n")
	user.Run(fetch(list, "--redo", "404", "--checksum-column", "sha256", "--quiet")...).Expect(0, "not checked", "sha256")
}

func TestRobotsTagsAreObeyedOnlyIfNamed(t *testing.T) {
	t.Parallel()
	tagged := func(tag string) http.Handler { return reply(200, "a page", "X-Robots-Tag", tag) }
	site := origin.Start(t, 1, routes{
		"/robots.txt": reply(200, "User-agent: *\nAllow: /", "X-Robots-Tag", "noai"),
		"/all":        tagged("noindex, NoAI"), "/ours": tagged("urlflow: noimageai"), "/moved": redirect("/all"),
		"/others": tagged("otherbot: noai"), "/unnamed": tagged("noindex"),
	}).URLs[0]
	urls := []string{site + "/all", site + "/ours", site + "/moved", site + "/others", site + "/unnamed"}
	user := harness.New(t)
	results := download(user, urls, "--deny-robots-tag", "noai", "--deny-robots-tag", "NoImageAI")
	wantOutcome(t, results, "robots_denied", urls[:3]...)
	wantOutcome(t, results, "ok", urls[3:]...)
	user.Output("out").CheckFiles()
	wantOutcome(t, download(harness.New(t), urls), "ok", urls...)
}

func TestNoDecodeStoresWhatWasSent(t *testing.T) {
	t.Parallel()
	coded := gzipped(origin.Noise(1, 1000))
	file := origin.NewFile(coded, origin.Break{At: 500})
	farm := origin.Start(t, 1, routes{
		"/robots.txt": reply(200, gzipped("User-agent: *\nDisallow: /private"), "Content-Encoding", "gzip"),
		"/coded": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			file.ServeHTTP(w, r)
		}),
	})
	urls := []string{farm.URLs[0] + "/coded", farm.URLs[0] + "/private"}
	results := download(harness.New(t), urls, "--no-decode")
	if wantOutcome(t, results, "robots_denied", urls[1]); !results[urls[0]].Describes(coded) || file.Cost() != 1 {
		t.Errorf("got %+v, at %.2f times its size", results[urls[0]], file.Cost())
	}
	for _, request := range farm.Requests().Pages() {
		if got := request.Header.Get("Accept-Encoding"); got != "identity" {
			t.Errorf("it accepts %q", got)
		}
	}
}

func TestLimitRateHoldsForAllDownloadsAndCostsNoTimeout(t *testing.T) {
	t.Parallel()
	body := origin.Noise(1, 100_000)
	urls, user := origin.Start(t, 3, routes{"/page0.txt": text(body), "/page1.txt": text(body)}).List(2), harness.New(t)
	exit := user.Run(fetch(user.WriteList("urls.txt", urls), "--limit-rate", "150KB", "--timeout", "2s", "--retries", "0")...).Expect(0)
	user.Output("out").AllOK(urls, func(string) string { return body })
	if least := 3800 * time.Millisecond; exit.Elapsed < least {
		t.Errorf("600 kB took only %s", exit.Elapsed)
	}
}

func TestZeroLiftsTheLimitsOfSizeAndTime(t *testing.T) {
	t.Parallel()
	// It is judged by its promise, so the gigabyte need not be sent.
	urls := []string{origin.Start(t, 1, routes{"/huge": origin.Raw("HTTP/1.1 200 OK\r\nContent-Length: 2000000000\r\n\r\nab")}).URLs[0] + "/huge"}
	wantOutcome(t, download(harness.New(t), urls, "--retries", "0"), "too_large", urls...)
	wantOutcome(t, download(harness.New(t), urls, "--retries", "0", "--max-body", "0", "--timeout", "0"), "truncated", urls...)
}
