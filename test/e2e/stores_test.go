package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestShardsRollOverAndGrowAcrossRuns(t *testing.T) {
	t.Parallel()
	body := func(url string) string {
		if strings.HasSuffix(url, "/large") {
			return strings.Repeat(url, 20_000)
		}
		return origin.Body(url)
	}
	for _, kind := range []string{"tar", "warc"} {
		farm := origin.Start(t, 3, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, body("http://"+r.Host+r.RequestURI))
		}))
		user, urls := harness.New(t), append(farm.List(30), farm.URLs[0]+"/large")
		args := []string{"fetch", "urls.txt", "--allow-private", "--rate", "0", "--store", kind, "--shard-size", "16KiB", "--out", "out"}
		for _, count := range []int{1, 40, len(urls), len(urls)} {
			user.WriteList("urls.txt", urls[:count])
			user.Run(args...).Expect(0)
			user.Output("out").AllOK(urls[:count], body)
			user.Output("out").CheckStore(kind)
		}

		shards, oversized := user.Output("out").CheckStore(kind), 0
		for _, shard := range shards {
			if info, _ := os.Stat(shard); info.Size() > 16<<10 {
				oversized++
			}
		}
		if len(shards) < 5 || oversized > 1 {
			t.Errorf("%s: %d shards, %d over the size", kind, len(shards), oversized)
		}
	}
}

func TestAFetcherWithoutHTTPGetsResourceRecords(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	user.Run("fetch", "https://a.test/é 1", "--fetcher", "describe", "--store", "warc", "--out", "out").Expect(0)
	if shards := user.Output("out").CheckStore("warc"); len(shards) != 1 {
		t.Errorf("shards = %v", shards)
	}
}

func TestRetryFailedReplacesOnlyTransientFailures(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	farm := origin.Start(t, 1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil && (!mended.Load() || status == 502) {
			w.WriteHeader(status)
		}
	}))
	user, want := harness.New(t), map[string]string{"200": "ok", "404": "http_error", "408": "ok", "500": "ok", "502": "http_error"}
	var urls, rows []string
	for status := range want {
		urls = append(urls, farm.URLs[0]+"/"+status)
		rows = append(rows, fmt.Sprintf(`{"url":%q,"id":9007199254740993,"note":"<é>"}`, urls[len(urls)-1]))
	}
	args := []string{"fetch", user.WriteList("urls.jsonl", rows), "--allow-private", "--rate", "0", "--retries", "0", "--out", "out"}
	user.Run(args...).Expect(0, "--redo 5xx")
	mended.Store(true)
	user.Run(append(args, "--retry-failed")...).Expect(0, "3 of them had failed before")
	user.Run(args...).Expect(0, "Nothing new")

	requests := farm.Requests().CountByURL()
	for url, result := range user.Output("out").OneEach(urls) {
		status := url[len(url)-3:]
		if again := status != "200" && status != "404"; result.Outcome != want[status] || (requests[url] == 2) != again ||
			string(result.Meta) != `{"id":9007199254740993,"note":"<é>"}` {
			t.Errorf("after %d requests: %+v", requests[url], result)
		}
	}
	user.Output("out").CheckFiles()
}

func TestLargeBodiesGoIntoAWARCAmongSmallOnes(t *testing.T) {
	t.Parallel()
	body := func(url string) string {
		if strings.HasSuffix(url, "0.txt") {
			return strings.Repeat(url, 5<<20/len(url))
		}
		return origin.Body(url)
	}
	farm := origin.Start(t, 2, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, body("http://"+r.Host+r.URL.Path)) }))
	user, urls := harness.New(t), farm.List(12)

	user.Run("fetch", user.WriteList("urls.txt", urls), "--out", "out", "--store", "warc", "--allow-private", "--rate", "0", "--ignore-robots").Expect(0)

	user.Output("out").AllOK(urls, body)
	user.Output("out").CheckStore("warc")
}
