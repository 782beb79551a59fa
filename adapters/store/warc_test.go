package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

const asked = "https://a.test/asked"

func lineOf(result core.Result) *results.Line {
	return new(results.NewLine("a.test", core.Entry{URL: asked}, result))
}

func openWARC(tb testing.TB, dir string, shardSize int64) Store {
	tb.Helper()
	shards, err := Open(Config{Kind: WARC, Dir: dir, ShardSize: shardSize, Sync: func(...string) error { return nil }}, Checkpoint{})
	check(tb, err)
	return shards
}

// putInWARC returns the output folder.
func putInWARC(t *testing.T, shardSize int64, items ...Item) string {
	t.Helper()
	dir := t.TempDir()
	shards := openWARC(t, dir, shardSize)
	check(t, shards.Put(t.Context(), items...))
	_, err := shards.Sync()
	check(t, errors.Join(err, shards.Close()))
	return dir
}

func TestALineThatIsNotModifiedNamesItsRevisit(t *testing.T) {
	t.Parallel()
	known := results.Earlier{Size: 7, SHA256: sha256.Sum256(nil), CapturedURL: "https://a.test/old", CapturedAt: time.UnixMilli(1e12 + 5)}
	answer := func(header map[string][]string) *core.Exchange {
		return &core.Exchange{URL: "https://a.test/new", ResponseHeader: header, Address: netip.MustParseAddr("fe80::1%eth0")}
	}
	const profile = "WARC-Profile: http://netpreserve.org/warc/1.1/revisit/"
	for name, c := range map[string]struct {
		status   int
		exchange *core.Exchange
		earlier  results.Earlier
		has      []string
		block    string
	}{
		"by the server's word": {304, answer(map[string][]string{"Etag": {"1"}}), known, []string{
			profile + "server-not-modified", "WARC-Refers-To-Target-URI: https://a.test/old", "WARC-Refers-To-Date: 2001-09-09T01:46:40.005Z",
			"WARC-Target-URI: https://a.test/new", "Urlflow-Requested-URI: " + asked, "WARC-IP-Address: fe80::1",
		}, "HTTP/1.1 304 Not Modified\r\nEtag: 1\r\n\r\n"},
		"by its digest": {200, answer(nil), known, []string{profile + "identical-payload-digest"}, "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n"},
		"without HTTP or a known capture": {
			0, nil, results.Earlier{Size: 7, SHA256: known.SHA256}, []string{profile + "identical-payload-digest", "WARC-Target-URI: " + asked}, "",
		},
	} {
		item := Item{
			Line:     lineOf(core.Result{Outcome: core.NotModified, Status: c.status, FinalURL: "https://a.test/new"}),
			Exchange: c.exchange, Earlier: &c.earlier, Redirect: &core.Redirect{Exchange: core.Exchange{URL: asked, Status: 301}},
		}
		dir := putInWARC(t, 1<<20, item)
		shard, err := os.ReadFile(filepath.Join(dir, item.Line.Path))
		check(t, err)
		member, err := gzip.NewReader(bytes.NewReader(shard[*item.Line.Offset:]))
		check(t, err)
		member.Multistream(false)
		text, err := io.ReadAll(member)
		check(t, err)

		fields, block, _ := strings.Cut(string(text), recordEnd)
		for _, field := range append(c.has, "WARC-Type: revisit", "Urlflow-Payload-Length: 7", fmt.Sprintf("WARC-Payload-Digest: sha256:%x", known.SHA256)) {
			if !strings.Contains(fields+"\r\n", field+"\r\n") {
				t.Errorf("%s: %q is not in %q", name, field, fields)
			}
		}
		if block != c.block+recordEnd || strings.Contains(fields, "Refers-To") != (c.earlier.CapturedURL != "") {
			t.Errorf("%s: got %q", name, text)
		}
	}
}

func TestRowsWithNothingToTellBeginNoShard(t *testing.T) {
	t.Parallel()
	dir := putInWARC(t, 1<<20,
		Item{Line: lineOf(core.Result{Outcome: core.OK}), Unread: true},
		Item{Line: lineOf(core.Result{Outcome: core.HTTPError, Status: 404}), Unread: true},
		Item{Line: lineOf(core.Result{Outcome: core.InvalidURL})},
		Item{Line: lineOf(core.Result{Outcome: core.NotModified})}, // as a collected row is, without its digest
	)
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("the folder has %v (%v)", left, err)
	}
}

func TestRecordsWithoutABodyCountTowardsAShardsSize(t *testing.T) {
	t.Parallel()
	const shardSize = 32 << 10
	items := make([]Item, 10)
	for i := range items {
		hop := &core.Redirect{Exchange: core.Exchange{URL: asked, Status: 302}, Body: digits(0, 12<<10)}
		items[i] = Item{Line: lineOf(core.Result{Outcome: core.Timeout}), Redirect: hop}
	}
	shards, err := os.ReadDir(filepath.Join(putInWARC(t, shardSize, items...), WARC))
	check(t, err)
	for _, shard := range shards {
		if info, err := shard.Info(); err != nil || info.Size() > shardSize || len(shards) != len(items)/2 {
			t.Fatalf("one of %d shards is %+v (%v)", len(shards), info, err)
		}
	}
}

// BenchmarkFailure is what a commit spends on each row of a host that is down.
func BenchmarkFailure(b *testing.B) {
	shards := openWARC(b, b.TempDir(), 1<<30)
	item := Item{Line: lineOf(core.Result{Outcome: core.HostDown, Error: "a.test stayed down"})}
	b.ReportAllocs()
	for b.Loop() {
		check(b, shards.Put(b.Context(), item))
	}
	check(b, shards.Close())
}
