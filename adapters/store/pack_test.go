package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func itemOf(body *spool.Body, contentType string) Item {
	const url = "https://a.test/page"
	return Item{
		Line: new(results.NewLine("a.test", core.Entry{URL: url}, core.Result{Outcome: core.OK, ContentType: contentType, SHA256: body.SHA256()})),
		Body: body,
		Exchange: &core.Exchange{
			URL:            url,
			RequestHeader:  map[string][]string{"User-Agent": {"urlflow"}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip"}},
			ResponseHeader: map[string][]string{"Content-Type": {contentType}, "Server": {"test"}, "Etag": {`"1"`}, "Content-Length": {"1"}},
		},
	}
}

// digits compress to about a half.
func digits(seed uint64, size int) []byte {
	data, random := make([]byte, size), rand.New(rand.NewPCG(seed, 0))
	for i := range data {
		data[i] = '0' + byte(random.IntN(10))
	}
	return data
}

func TestBodiesPackedAtOnceKeepTheirOwnRecords(t *testing.T) {
	t.Parallel()
	temp, dir := t.TempDir(), t.TempDir()
	bodies, packer := spool.OnDisk(temp, nil), NewPacker(nil)
	var (
		items    []Item
		contents [][]byte
		packing  sync.WaitGroup
	)
	for i, size := range []int{0, 1, 4 << 10, 64 << 10, packBuffer - 1, packBuffer + 1, largeBody} {
		for _, contentType := range []string{"text/html", "image/jpeg"} {
			data, spooled := digits(uint64(i), size), bodies.New(t.Context(), spool.Terms{})
			_, err := spooled.Write(data)
			check(t, errors.Join(err, spooled.Finish()))
			for _, body := range []*spool.Body{spooled, spool.Holding(data)} {
				item := itemOf(body, contentType)
				items, contents = append(items, item), append(contents, data)
				packing.Go(func() {
					if err := packer.Pack(t.Context(), item); err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
	packing.Wait()

	shards, err := Open(Config{Kind: WARC, Dir: dir, ShardSize: 1 << 30, Sync: func(...string) error { return nil }}, Checkpoint{})
	check(t, err)
	for _, item := range items {
		check(t, shards.Put(t.Context(), item))
		item.Body.Release()
	}
	_, err = shards.Sync()
	check(t, errors.Join(err, shards.Close()))
	shard, err := os.ReadFile(filepath.Join(dir, items[0].Line.Path))
	check(t, err)
	for i, item := range items {
		member, err := gzip.NewReader(bytes.NewReader(shard[*item.Line.Offset:]))
		check(t, err)
		member.Multistream(false)
		record, err := io.ReadAll(member)
		check(t, err)
		parts := bytes.SplitN(record, []byte("\r\n\r\n"), 3)
		if len(parts) != 3 || !bytes.Contains(parts[0], []byte(item.Line.SHA256)) ||
			!bytes.Contains(parts[1], fmt.Appendf(nil, "Content-Length: %d\r\n", len(contents[i]))) ||
			string(parts[2]) != string(contents[i])+"\r\n\r\n" {
			t.Errorf("the member for %d bytes of %s is not their record: %.600q", len(contents[i]), item.Line.ContentType, record)
		}
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("the spool still has %v (%v)", left, err)
	}
}

func BenchmarkPack(b *testing.B) {
	packer, data := NewPacker(nil), digits(0, 4<<10)
	item := itemOf(spool.Holding(data), "image/jpeg")
	b.ReportAllocs()
	for b.Loop() {
		item.Body = spool.Holding(data)
		check(b, packer.Pack(b.Context(), item))
	}
}

func TestASmallBodyDoesNotWaitForLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		packer := NewPacker(nil)
		check(t, packer.large.Acquire(t.Context(), int64(runtime.GOMAXPROCS(0))))
		check(t, packer.Pack(t.Context(), itemOf(spool.Holding(nil), "text/html")))

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := packer.Pack(ctx, itemOf(spool.Holding(make([]byte, largeBody)), "text/html")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a large body without a turn: %v", err)
		}
	})
}
