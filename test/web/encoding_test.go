package web_test

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/origin"
)

func encode[W io.WriteCloser](body string, newWriter func(io.Writer) W) string {
	var coded strings.Builder
	w := newWriter(&coded)
	_, _ = io.WriteString(w, body) // a Builder takes anything
	_ = w.Close()
	return coded.String()
}

func gzipped(body string) string  { return encode(body, gzip.NewWriter) }
func zlibbed(body string) string  { return encode(body, zlib.NewWriter) }
func brotlied(body string) string { return encode(body, brotli.NewWriter) }

func deflated(body string) string {
	return encode(body, func(w io.Writer) *flate.Writer { z, _ := flate.NewWriter(w, flate.BestSpeed); return z })
}

func zstded(body string) string {
	return encode(body, func(w io.Writer) *zstd.Encoder { z, _ := zstd.NewWriter(w); return z })
}

func article() string { return strings.Join(origin.List("<p>a line of an article at ", 5000), "\n") }

func TestCodingsAreDecoded(t *testing.T) {
	t.Parallel()
	page := article()
	for name, c := range map[string]struct{ label, sent string }{
		"gzip":                    {"gzip", gzipped(page)},
		"upper case":              {"GZip", gzipped(page)},
		"x-gzip":                  {"X-Gzip", gzipped(page)},
		"two gzip members":        {"gzip", gzipped(page[:99]) + gzipped(page[99:])},
		"gzip, then junk":         {"gzip", gzipped(page) + "\r\n"},
		"deflate":                 {"deflate", zlibbed(page)},
		"bare deflate":            {"deflate", deflated(page)},
		"brotli":                  {"br", brotlied(page)},
		"zstd":                    {"zstd", zstded(page)},
		"gzip as deflate":         {"deflate", gzipped(page)},
		"gzip as brotli":          {"br", gzipped(page)},
		"zlib as gzip":            {"gzip", zlibbed(page)},
		"gzip after a mark":       {"gzip", "\ufeff\n" + gzipped(page)},
		"gzip without its header": {"deflate", gzipped(page)[10:]},
		"gzip and a charset":      {"gzip, UTF-8", gzipped(page)},
		"identity":                {"identity", page},
		"stacked":                 {"deflate, identity,BR ,zstd", zstded(brotlied(zlibbed(page)))},
		"gzip twice":              {"gzip, gzip", gzipped(gzipped(page))},
		"stacked, in lines":       {"gzip\nbr", brotlied(gzipped(page))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var headers []string
			for line := range strings.SplitSeq(c.label, "\n") {
				headers = append(headers, "Content-Encoding", line)
			}
			farm := origin.Start(t, 1, reply(http.StatusOK, c.sent, headers...))

			newClient(t, httpfetch.Config{IgnoreRobots: true}).get(farm.URLs[0]).want(core.OK).with(page)

			offered := farm.Requests()[0].Header.Get("Accept-Encoding")
			for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
				if !strings.Contains(offered, coding) {
					t.Errorf("Accept-Encoding is %q, without %s", offered, coding)
				}
			}
		})
	}
}

func TestUnknownOrFalseLabelKeepsTheBytes(t *testing.T) {
	t.Parallel()
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06"
	for _, label := range []string{"gzip", "deflate", "br", "zstd", "gzip, br", "utf-8", "none"} {
		t.Run(label, func(t *testing.T) {
			t.Parallel()
			for _, body := range []string{article(), "<!DOCTYPE html><p>short", `{"a": 1}`, "ok", png, ""} {
				farm := origin.Start(t, 1, reply(http.StatusOK, body, "Content-Encoding", label))
				newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1}).get(farm.URLs[0]).want(core.OK).with(body)
				wantPaths(t, farm.Requests(), "/")
			}
		})
	}
}

func TestOnlyTheLabelCausesDecoding(t *testing.T) {
	t.Parallel()
	archive := gzipped(article())
	farm := origin.Start(t, 1, routes{
		"/a.tar.gz":  reply(http.StatusOK, archive, "Content-Type", "application/gzip"),
		"/b.xml.gz":  reply(http.StatusOK, gzipped(archive), "Content-Encoding", "gzip"),
		"/c.unknown": reply(http.StatusOK, archive, "Content-Encoding", "gzip, unheard-of"),
	})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})
	paths := []string{"/a.tar.gz", "/b.xml.gz", "/c.unknown"}
	for _, path := range paths {
		c.get(farm.URLs[0] + path).want(core.OK).with(archive)
	}
	wantPaths(t, farm.Requests(), paths...)
}

func TestErrorPageKeepsItsStatus(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.Handler{
		"false label":   reply(http.StatusNotFound, "gone", "Content-Encoding", "gzip"),
		"broken coding": reply(http.StatusNotFound, gzipped(article())[:200], "Content-Encoding", "gzip"),
		"short":         reply(http.StatusNotFound, "gone", "Content-Length", "99"),
		"too large":     reply(http.StatusNotFound, article()),
		"endless":       endless(http.StatusNotFound, "", "gone"),
		"dripping":      drip(http.StatusNotFound),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, handler)
			c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1})
			c.maxBody = 1000

			if a := c.get(farm.URLs[0]).want(core.HTTPError); a.Status != http.StatusNotFound {
				t.Errorf("got %+v", a.Result)
			}
			wantPaths(t, farm.Requests(), "/")
		})
	}
}
