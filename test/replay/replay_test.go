// Package replay_test plays archives through the replay fetcher, with the live fetcher's rules.
package replay_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/adapters/replay"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/fetchertest"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/httpfetch/recorded"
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

// open puts each of the contents into a file of its own.
func open(t *testing.T, contents ...string) (*replay.Fetcher, error) {
	dir := t.TempDir()
	for i, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.warc.gz", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return replay.New(replay.Config{
		Paths: []string{dir}, Normalize: httpfetch.Normalize, Rules: recorded.Rules{}, Logger: slog.New(slog.DiscardHandler),
	})
}

type sink struct{ bytes.Buffer }

func (s *sink) Rewind() error { s.Reset(); return nil }

// describe gives the body and the final URL of an ok result, and the outcome and status of another.
func describe(t *testing.T, f *replay.Fetcher, path string) string {
	var body sink
	result, err := f.ProcessURL(t.Context(), core.Request{URL: "http://a" + path}, &body)
	switch {
	case err != nil:
		t.Fatal(err)
	case result.Outcome != core.OK:
		return fmt.Sprint(result.Outcome, " ", result.Status)
	}
	return strings.TrimSpace(body.String() + " " + result.FinalURL)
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
			"/hinted": "at last", "/same": "the page", "/file": "a resource", "/loop": "too_many_redirects 302", "/gone": "http_error 410",
			"/cut": "truncated 200", "/junk": "bad_response 0", "/absent": "bad_response 0",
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
			if describe(t, f, "/page") != "the page" || !strings.HasSuffix(torn, "every place") && !strings.HasPrefix(torn, "truncated ") && torn != "bad_response 0" {
				t.Fatalf("cut at %d: %q", length, torn)
			}
		}
	}
	if _, err := open(t, "<html>"); err == nil || !strings.Contains(err.Error(), "no WARC file") {
		t.Errorf("error = %v", err)
	}
}

func TestADamagedMemberIsNotUsed(t *testing.T) {
	// As if a byte had changed under the checksum.
	rotten := func(text string) string {
		member, sound := compress(strings.Replace(text, "new", "naw", 1)), compress(text)
		return member[:len(member)-8] + sound[len(sound)-8:]
	}
	old, fresh, other := ok("/a", "", "old"), ok("/a", "", "new"), compress(ok("/b", "", "b"))
	cases{
		"alone":                  {of(other, rotten(fresh), other), "bad_response 0"},
		"after a page":           {of(compress(old), rotten(fresh)), "old"},
		"before junk":            {of(compress(old), rotten(fresh+"junk")), "old"},
		"junk in a sound one":    {of(compress(old, fresh+"junk")), "new"},
		"junk after a sound one": {of(compress(old, fresh), "this is no gzip member"), "new"},
	}.check(t, false)
}
