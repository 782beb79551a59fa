package web_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// archived downloads into a WARC, and returns the answers and the metadata records there by their targets.
func archived(user *harness.User, urls []string, flags ...string) (answers, failures map[string]harness.Record) {
	download(user, urls, append(flags, "--store", "warc", "--ignore-robots")...)
	answers, failures = map[string]harness.Record{}, map[string]harness.Record{}
	for _, r := range user.Output("out").Records() {
		switch r.Type {
		case "response":
			answers[r.Target] = r
		case "metadata":
			failures[r.Target] = r
		}
	}
	return answers, failures
}

// wantFields takes names and values in turn.
func wantFields(t *testing.T, got http.Header, want ...string) {
	t.Helper()
	for pair := range slices.Chunk(want, 2) {
		if value := strings.Join(got.Values(pair[0]), ", "); value != pair[1] {
			t.Errorf("%s is %q, want %q, in %v", pair[0], value, pair[1], got)
		}
	}
}

func TestAWARCTellsWhatBecameOfEachRow(t *testing.T) {
	t.Parallel()
	base := origin.Start(t, 1, routes{
		robots: text(denyPrivate), "/moved": reply(301, "see there", "Location", "/go?to=/page"), "/loop": redirect("/loop"),
		"/gone": reply(410, "gone"), "/broken": reply(500, "sorry"), "/heals": atFirst(1, reply(500, ""), text("well")),
		"/large": text(strings.Repeat("x", 2000)), "/switch": origin.Raw("HTTP/1.1 101 Switching Protocols\r\n\r\n"),
	}).URLs[0]
	paused := origin.StartOn(t, otherHost, retryAfter("86400")).URLs[0]
	want := map[string][]string{
		base + "/page": {"200"}, base + "/moved": {"301 302 200"}, base + "/gone": {"410 http_error"}, base + "/broken": {"500 http_error"},
		base + "/large": {"too_large"}, base + "/private": {"robots_denied"}, paused + "/a": {"throttled"}, paused + "/b": {"throttled"},
		base + "/loop": {strings.Repeat("302 ", 11) + "too_many_redirects"}, base + "/switch": {"101 http_error"},
		via(base, "/gone"): {"302 410 http_error"}, via(base, "/large"): {"302 too_large"}, via(base, "/private"): {"302 robots_denied"},
		via(base, "/heals"): {"302 200"}, via(base, "ftp://a.test/"): {"302 bad_response"},
	}
	user, urls := harness.New(t), []string{"no URL"}
	for url := range want {
		urls = append(urls, url)
	}

	results := download(user, urls, "--store", "warc", "--max-body", "1000", "--retries", "1", "--shard-size", "8KiB")

	out := user.Output("out")
	if out.CheckStore("warc"); !reflect.DeepEqual(out.Stories(), want) {
		t.Errorf("got %q,\nwant %q", out.Stories(), want)
	}
	for _, r := range out.Records() {
		result := results[r.Target]
		switch asked := r.Fields.Get("Urlflow-Requested-URI"); {
		case r.Type == "metadata":
			wantFields(t, r.Header, "urlflow-error", result.Error, "urlflow-content-type", result.ContentType, "urlflow-final-url", result.FinalURL)
		case r.Type == "response" && r.Hop() == "":
			if asked != "" {
				result = results[asked]
			}
			if date, _ := time.Parse(time.RFC3339, r.Fields.Get("WARC-Date")); !date.Equal(result.FetchedAt) || r.Status != result.Status {
				t.Errorf("%+v is not the answer of %+v", r, result)
			}
			fallthrough
		case r.Type == "response":
			wantFields(t, r.Fields, "WARC-IP-Address", firstHost, "WARC-Truncated", "")
		}
	}
}

func TestAWARCKeepsErrorPagesAsSentAndWithinTheCap(t *testing.T) {
	t.Parallel()
	coded := gzipped("not here")
	base := origin.Start(t, 1, routes{
		"/coded": reply(404, coded, "Content-Encoding", "gzip"), "/image": reply(404, "a picture", "Content-Type", "image/png"),
		"/endless": endless(404, "", "x"), "/short": origin.Raw("HTTP/1.1 404 Not Found\r\nContent-Length: 9\r\n\r\nnot"),
		"/wordy": reply(302, strings.Repeat("y", 1500), "Location", "/page"),
	}).URLs[0]

	answers, _ := archived(harness.New(t), []string{base + "/coded", base + "/image", base + "/endless", base + "/short", base + "/wordy"}, "--max-body", "1000")

	for path, want := range map[string]struct{ body, truncated, coding, sentLength string }{
		"/coded": {coded, "", "gzip", ""}, "/image": {"a picture", "", "", ""}, "/short": {"not", "unspecified", "", "9"},
		"/endless": {strings.Repeat("x", 1000), "unspecified", "", ""}, "/wordy": {strings.Repeat("y", 1000), "unspecified", "", "1500"},
	} {
		r := answers[base+path]
		if r.Body != want.body {
			t.Errorf("%s: got the body %q", path, r.Body)
		}
		wantFields(t, r.Fields, "WARC-Truncated", want.truncated)
		wantFields(t, r.Header, "Content-Encoding", want.coding, "X-Archive-Orig-Content-Length", want.sentLength)
	}
}

func TestAWARCKeepsTheOriginalsOfHeadersThatItChanges(t *testing.T) {
	t.Parallel()
	coded := gzipped("page")
	base := origin.Start(t, 1, routes{
		"/plain": text("page"), "/coded": reply(200, coded, "Content-Encoding", "gzip", "X-Archive-Orig-Content-Encoding", "br"),
		"/chunked": origin.Raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npage\r\n0\r\n\r\n"),
		"/joined":  origin.NewFile(origin.Noise(1, 400_000), origin.Break{At: 300_000}),
	}).URLs[0]
	user := harness.New(t)

	answers, _ := archived(user, []string{base + "/plain", base + "/coded", base + "/chunked", base + "/joined"})

	user.Output("out").CheckStore("warc")
	const orig = "X-Archive-Orig-"
	wantFields(t, answers[base+"/plain"].Header, "Content-Length", "4", orig+"Content-Length", "")
	wantFields(t, answers[base+"/coded"].Header, "Content-Length", "4", orig+"Content-Length", strconv.Itoa(len(coded)), orig+"Content-Encoding", "br, gzip")
	wantFields(t, answers[base+"/chunked"].Header, "Content-Length", "4", orig+"Transfer-Encoding", "chunked")
	wantFields(t, answers[base+"/joined"].Header, "Content-Length", "400000", "Content-Range", "",
		orig+"Content-Length", "100000", orig+"Content-Range", "bytes 300000-399999/400000")
}

func TestNoRecordHoldsCredentials(t *testing.T) {
	t.Parallel()
	elsewhere := hostPort(origin.StartOn(t, otherHost, routes{}).URLs[0])
	locations := map[string]struct{ sent, kept string }{
		"/whole": {"http://me:sesame@" + elsewhere + "/@a", "http://" + elsewhere + "/@a"},
		"/bare":  {`/\me:sesame@` + elsewhere, "http://" + elsewhere + "/"},
		"/ftp":   {"ftp://me:sesame@" + elsewhere, ""},
		"/hash":  {"http://me:sesame#x@" + elsewhere + "/", ""},
		"/none":  {"/@me?at=@#@", "/@me?at=@#@"},
	}
	site := routes{"/gone": reply(410, "", "Content-Location", "http://me:sesame@"+elsewhere+"/")}
	for path, location := range locations {
		site[path] = reply(302, "see "+location.sent, "Location", location.sent)
	}
	base, user := origin.Start(t, 1, site).URLs[0], harness.New(t)
	var urls []string
	for path := range site {
		urls = append(urls, "http://me:sesame@"+hostPort(base)+path)
	}

	answers, failures := archived(user, urls, "--header", "X-Key: sesame")

	for path, location := range locations {
		wantFields(t, answers[base+path].Header, "Location", location.kept)
	}
	wantFields(t, failures[base+"/gone"].Header, "urlflow-status", "410")
	for _, r := range user.Output("out").Records() {
		if strings.Contains(fmt.Sprint(r), "sesame") || r.Header.Get("Authorization") != "" {
			t.Errorf("a secret is in %+v", r)
		}
	}
}
