package e2e_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestARunIsRepeatedFromItsOwnWARCWithoutARequest(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 2, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
			return
		}
		origin.Pages(0)(w, r)
	}))
	user, urls := harness.New(t), append(farm.List(20), farm.URLs[0]+"/moved", farm.URLs[1]+"/x/../é b#top")
	list := user.WriteList("urls.txt", urls)
	user.Run(fetch(list, "--store", "warc", "--shard-size", "16KiB")...).Expect(0)
	live, requests := user.Output("out").OneEach(urls), len(farm.Requests())

	user.Run("fetch", list, "--fetcher", "replay", "--replay", "out/warc", "--out", "again", "--store", "warc").Expect(0)
	for url, got := range user.Output("again").OneEach(urls) {
		if want := live[url]; got.Outcome != "ok" || got.SHA256 != want.SHA256 || got.FinalURL != want.FinalURL ||
			got.ContentType != want.ContentType || !got.FetchedAt.Equal(want.FetchedAt) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	user.Output("again").CheckStore("warc")
	if len(farm.Requests()) != requests {
		t.Error("the replay made a request")
	}
}

// It is not parallel, because gowarc writes a global without a lock.
func TestAnotherToolsWARCIsReplayedAndDecoded(t *testing.T) {
	const url, page = "https://a.test/page", "the page, as it was"
	var coded strings.Builder
	compressor := gzip.NewWriter(&coded)
	fmt.Fprint(compressor, page)
	_ = compressor.Close()

	builder := gowarc.NewRecordBuilder(gowarc.Response)
	fmt.Fprintf(builder, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", coded.Len(), &coded)
	builder.AddWarcHeader(gowarc.WarcTargetURI, url)
	builder.AddWarcHeader(gowarc.ContentType, "application/http;msgtype=response")
	builder.AddWarcHeaderTime(gowarc.WarcDate, time.Now())
	record, _, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	defer record.Close()
	var file strings.Builder
	if _, _, err := gowarc.NewMarshaler().Marshal(&file, record, 0); err != nil {
		t.Fatal(err)
	}

	user := harness.New(t)
	user.Run("fetch", url, "--fetcher", "replay", "--replay", user.WriteFile("theirs.warc", file.String()), "--out", "out").Expect(0)
	user.Output("out").AllOK([]string{url}, func(string) string { return page })
}

func TestCurlGetsOurPaceAndOnlyWebURLs(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("this needs curl")
	}
	farm, user := origin.Start(t, 1, origin.Pages(0)), harness.New(t)
	pages, missing := farm.List(5), farm.URLs[0]+"/robots.txt"
	refused := []string{"file://" + os.DevNull, "--version"}
	urls, began := append(append([]string{missing}, refused...), pages...), time.Now()
	user.Run("fetch", user.WriteList("urls.txt", urls), "--fetcher", "exec", "--exec", "curl -sSf {}", "--rate", "5", "--out", "out").Expect(0)

	results, requests := user.Output("out").OneEach(urls), farm.Requests()
	for _, url := range pages {
		if !results[url].Describes(origin.Body(url)) {
			t.Errorf("got %+v", results[url])
		}
	}
	if text := results[missing].Error; !strings.Contains(text, "exit status 22") || !strings.Contains(text, "404") {
		t.Errorf("the failure says %q", text)
	}
	if results[refused[0]].Outcome != "invalid_url" || results[refused[1]].Outcome != "invalid_url" {
		t.Errorf("results = %+v", results)
	}
	if len(requests) != 6 || requests[5].Time.Sub(began) < time.Second {
		t.Errorf("six requests at five a second were %v", requests)
	}
}
