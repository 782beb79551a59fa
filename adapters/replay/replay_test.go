package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/fetchertest"
)

func rec(kind, path, fields, block string) string {
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: <http://a%s>\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, path, fields, len(block), block)
}

func response(path, head, body string) string {
	return rec("response", path, "", "HTTP/1.1 "+head+"\r\n\r\n"+body)
}

func archive() []string {
	return []string{
		rec("warcinfo", "", "", "software: test"),
		response("/big", "200 OK", strings.Repeat("large ", 50_000)),
		response("/page", "200 OK", "old"),
		response("/page", "200 OK\r\nContent-Length: 3", "the page"),
		response("/page", "503 Busy", ""),
		rec("response", "/page", "WARC-Truncated: time\r\n", "HTTP/1.1 200 OK\r\n\r\nthe"),
		response("/hinted", "103 Early Hints", "HTTP/1.1 200 OK\r\n\r\nat last"),
		response("/same", "200 OK", "stale"),
		rec("request", "/page", "", "GET /page HTTP/1.1\r\n\r\n"),
		response("/chunked", "200 OK\r\nTransfer-Encoding: chunked", "2\r\nin\r\n6\r\n parts\r\n0\r\n\r\n"),
		response("/joined", "200 OK\r\nTransfer-Encoding: chunked", "joined up"),
		response("/moved", "301 Moved\r\nLocation: page", ""),
		response("/loop", "302 Found\r\nLocation: /loop", ""),
		response("/gone", "410 Gone", "sorry"),
		rec("revisit", "/same", "WARC-Refers-To-Target-URI: http://a/page\r\n", ""),
		rec("response", "/cut", "WARC-Truncated: length\r\n", "HTTP/1.1 200 OK\r\n\r\npart"),
		rec("response", "/junk", "", "no HTTP"),
		rec("resource", "/file", "", "a resource"),
	}
}

func compress(members ...string) string {
	var file bytes.Buffer
	for _, member := range members {
		w := gzip.NewWriter(&file)
		_, _ = io.WriteString(w, member)
		_ = w.Close()
	}
	return file.String()
}

func open(t *testing.T, contents string) (*Fetcher, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "test.warc.gz"), []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return New(Config{
		Paths: []string{dir}, Logger: slog.New(slog.DiscardHandler),
		Decode: func(body io.Reader, _ http.Header, _ int64) (io.ReadCloser, error) { return io.NopCloser(body), nil },
		Normalize: func(url string) (string, error) {
			if !strings.HasPrefix(url, "http://") {
				return "", errors.New("no URL")
			}
			return url, nil
		},
	})
}

func describe(t *testing.T, f *Fetcher, path string) string {
	body := spool.InMemory(1<<30).New(t.Context(), spool.Terms{})
	result, err := f.ProcessURL(t.Context(), core.Request{URL: "http://a" + path}, body)
	if err != nil || result.Outcome != core.OK {
		return fmt.Sprint(result.Outcome, " ", result.Status, " ", err)
	}
	return strings.TrimSpace(string(body.Bytes()) + " " + result.FinalURL)
}

func TestEveryLayoutOfAFile(t *testing.T) {
	whole := strings.Join(archive(), "")
	for layout, contents := range map[string]string{"plain": whole, "one member": compress(whole), "a member a record": compress(archive()...)} {
		f, err := open(t, contents)
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string]string{
			"/page": "the page", "/chunked": "in parts", "/joined": "joined up", "/moved": "the page http://a/page",
			"/hinted": "at last", "/same": "the page", "/file": "a resource", "/loop": "too_many_redirects 302 <nil>", "/gone": "http_error 410 <nil>",
			"/cut": "truncated 0 <nil>", "/junk": "bad_response 0 <nil>", "/absent": "bad_response 0 <nil>",
		} {
			if got := describe(t, f, path); got != want {
				t.Errorf("%s, %s: %q, want %q", layout, path, got, want)
			}
		}
		if err := fetchertest.Test(fetchertest.Subject{
			Fetcher: f, Pages: map[string]string{"http://a/page": "the page", "http://a/big": strings.Repeat("large ", 50_000)},
			Failing: []string{"http://a/gone", "http://a/absent"},
		}); err != nil {
			t.Errorf("%s: %v", layout, err)
		}
	}
}

func TestATornFileKeepsItsWholeRecordsAndNeverPassesOffAPart(t *testing.T) {
	records := []string{response("/page", "200 OK", "the page"), response("/torn", "200 OK", "a body that is cut at every place")}
	for _, contents := range []string{records[0] + records[1], compress(records...)} {
		for length := len(contents) - 60; length < len(contents); length++ {
			f, err := open(t, contents[:length])
			if err != nil {
				t.Fatal(err)
			}
			torn := describe(t, f, "/torn")
			if describe(t, f, "/page") != "the page" || !strings.HasSuffix(torn, "every place") && !strings.HasSuffix(torn, " <nil>") {
				t.Fatalf("cut at %d: %q", length, torn)
			}
		}
	}
	if _, err := open(t, "<html>"); err == nil || !strings.Contains(err.Error(), "no WARC file") {
		t.Errorf("error = %v", err)
	}
}
