package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// drip sends a byte now and then until the client leaves.
func drip(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, ".")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func TestShortBodyIsRetriedAndNeverOK(t *testing.T) {
	t.Parallel()
	const head = "HTTP/1.1 200 OK\r\n"
	// Only the coding shows that such a body is cut: it has no length, and ends with the connection.
	half := func(label, coded string) http.Handler {
		return origin.Raw(head + "Content-Encoding: " + label + "\r\n\r\n" + coded[:len(coded)/2])
	}
	page := article()
	coded := gzipped(page)
	for name, short := range map[string]http.Handler{
		"under its length":     origin.Raw(head + "Content-Length: 50\r\n\r\npart"),
		"no byte of it":        origin.Raw(head + "Content-Length: 50\r\n\r\n"),
		"within a chunk":       origin.Raw(head + "Transfer-Encoding: chunked\r\n\r\n10\r\npart"),
		"no last chunk":        origin.Raw(head + "Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"),
		"falsely labelled":     origin.Raw(head + "Content-Encoding: gzip\r\nContent-Length: 50\r\n\r\npart"),
		"gzip":                 half("gzip", coded),
		"deflate":              half("deflate", zlibbed(page)),
		"bare deflate":         half("deflate", deflated(page)),
		"brotli":               half("br", brotlied(page)),
		"zstd":                 half("zstd", zstded(page)),
		"gzip, length to suit": reply(http.StatusOK, coded[:len(coded)/2], "Content-Encoding", "gzip"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, routes{"/always": short, "/once": atFirst(1, short, text("whole"))})
			c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 2})

			c.get(farm.URLs[0] + "/always").want(core.Truncated).after(3)
			c.get(farm.URLs[0] + "/once").want(core.OK).after(2).with("whole")

			wantPaths(t, farm.Requests(), "/always", "/always", "/always", "/once", "/once")
		})
	}
}

func TestResetStreamIsTruncated(t *testing.T) {
	t.Parallel()
	farm := origin.StartTLS(t, 1, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "part")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, RootCAs: trust(t, farm)})

	c.get(farm.URLs[0]).want(core.Truncated).after(2)
	wantPaths(t, farm.Requests(), "/", "/")
}

func TestEndlessBodyEndsByMaxBody(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	fits, bomb := strings.Repeat("x", limit), strings.Repeat("x", 4*limit)
	const gzipHeader, emptyBlock = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff", "\x00\x00\x00\xff\xff"
	site := routes{
		"/endless":  endless(http.StatusOK, "", "more"),
		"/one-over": text(fits + "x"),
		"/gzip":     reply(http.StatusOK, gzipped(bomb), "Content-Encoding", "gzip"),
		"/br":       reply(http.StatusOK, brotlied(bomb), "Content-Encoding", "br"),
		"/zstd":     reply(http.StatusOK, zstded(bomb), "Content-Encoding", "zstd"),
		"/decodes-to-nothing": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			endless(http.StatusOK, gzipHeader, emptyBlock)(w, r)
		}),
	}
	farm, small := origin.Start(t, 1, site), origin.Start(t, 1, routes{"/": text(fits)})
	var urls []string
	for path := range site {
		urls = append(urls, farm.URLs[0]+path)
	}
	user := harness.New(t)

	results := download(user, append(urls, small.URLs[0]), "--max-body", "1MiB")

	wantOutcome(t, results, "too_large", urls...)
	wantOutcome(t, results, "ok", small.URLs[0])
	user.Output("out").CheckFiles()
	if log := farm.Requests().Pages(); len(log) != len(urls) {
		t.Errorf("the origin was asked for %q, want each once", log.Paths())
	}
}

func TestDrippingBodyEndsByTimeout(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, drip(http.StatusOK)), harness.New(t)

	results := download(user, farm.URLs, "--ignore-robots", "--timeout", "2s", "--retries", "0")

	wantOutcome(t, results, "timeout", farm.URLs...)
	user.Output("out").CheckFiles()
	wantPaths(t, farm.Requests(), "/")
}

func TestSilenceIsRetriedAndEndsAsTimeout(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.Handler{
		"before the head": origin.Pages(time.Hour),
		"within the body": origin.NewGate(0),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, handler)
			c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, IdleTimeout: time.Second})

			c.get(farm.URLs[0]).want(core.Timeout).after(2)
			wantPaths(t, farm.Requests(), "/", "/")
		})
	}
}
