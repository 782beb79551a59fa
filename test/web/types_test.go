package web_test

import (
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestAcceptGoesByTheFirstBytes(t *testing.T) {
	t.Parallel()
	const jpeg, page = "\xff\xd8\xff\xe0\x00\x10JFIF\x00", "<!DOCTYPE html><h1>Not found</h1>"
	site := origin.Start(t, 1, routes{
		"/small": reply(200, jpeg, "Content-Type", "text/html"),
		"/large": reply(200, jpeg+origin.Noise(1, fileSize), "Content-Type", "application/octet-stream"),
		"/coded": reply(200, gzipped(jpeg), "Content-Encoding", "gzip"),
		"/table": reply(200, "one column", "Content-Type", "text/csv; charset=utf-8"),
		"/page":  reply(200, page, "Content-Type", "image/jpeg"),
		"/empty": reply(200, "", "Content-Type", "image/jpeg"),
		// Were it read to its end, it would be truncated.
		"/long": origin.Raw("HTTP/1.1 200 OK\r\nContent-Length: 900000\r\n\r\n" + strings.Repeat(page, 1000)),
	}).URLs[0]
	urls := []string{site + "/small", site + "/large", site + "/coded", site + "/table", site + "/page", site + "/empty", site + "/long"}
	user := harness.New(t)

	results := download(user, urls, "--accept", "image/*", "--accept", "text/csv")

	wantOutcome(t, results, "ok", urls[:4]...)
	wantOutcome(t, results, "rejected", urls[4:]...)
	if got := results[site+"/page"]; !strings.HasSuffix(got.Error, `it is text/html, labelled "image/jpeg"`) || got.Attempts != 1 {
		t.Errorf("got %+v", got)
	}
	user.Output("out").CheckFiles()
	user.Run(fetch("--accept", "jpg", site)...).Expect(2, `--accept "jpg"`, "image/*")
}
