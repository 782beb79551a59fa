package since

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is an earlier folder, and a place for its table.
type fixture struct {
	Config
	log bytes.Buffer
	// builds counts the tables that were synced.
	builds int
}

func newFixture(t *testing.T, lines ...string) *fixture {
	f := &fixture{}
	f.Config = Config{
		Dir: t.TempDir(), Table: filepath.Join(t.TempDir(), "table"), Temp: t.TempDir(), Archives: true,
		Sync:      func(...string) error { f.builds++; return nil },
		Normalize: func(url string) (string, error) { return strings.ToLower(url), nil },
		Logger:    slog.New(slog.NewTextHandler(&f.log, nil)),
	}
	f.write(t, lines...)
	return f
}

func (f *fixture) write(t *testing.T, lines ...string) {
	must(t, os.WriteFile(filepath.Join(f.Dir, results.File), []byte(strings.Join(lines, "")), 0o600))
}

func (f *fixture) open(t *testing.T) *Index {
	t.Helper()
	x, err := Open(t.Context(), f.Config)
	must(t, err)
	t.Cleanup(func() { must(t, x.Close()) })
	return x
}

// success is a line whose body is that many zeros.
func success(url string, size int64, change ...func(*results.Line)) string {
	line := results.NewLine("a.test", core.Entry{URL: url}, core.Result{Outcome: core.OK, Size: size, SHA256: sha256.Sum256(make([]byte, size))})
	for _, apply := range change {
		apply(&line)
	}
	return string(line.Append(nil))
}

// expect requires the size of each URL's body, which is -1 for none.
func expect(t *testing.T, x *Index, sizes map[string]int64) {
	t.Helper()
	for url, want := range sizes {
		got, err := x.Find(url)
		if err != nil || (got == nil) != (want < 0) || got != nil && (got.Size != want || got.SHA256 != sha256.Sum256(make([]byte, want))) {
			t.Errorf("%.40q has %+v, %v, want size %d", url, got, err, want)
		}
	}
}

func TestTheLastLineWithABodyCounts(t *testing.T) {
	long := strings.Repeat("l", 300_000)
	x := newFixture(t,
		success("twice", 1), success("twice", 2), success("failed later", 3),
		`{"url":"failed later","outcome":"timeout","meta":{"id":1,"sha256":"00"}}`+"\n",
		`{"url":"failed later","outcome":"checksum_mismatch","error":"not its \"sha256\""}`+"\n",
		`{"url":"checked","outcome":"ok"}`+"\n",
		"no result\n", strings.Repeat("x", maxLine)+"\n",
		success(`"quoted" é`, 4), success(long, 5), success("empty", 0), success("sha256", 6),
		strings.NewReplacer(`":`, `": `, `,"`, `, "`).Replace(success("rewritten", 7)),
		success("short digest", 8, func(l *results.Line) { l.SHA256 = "00" }),
		success("no size", 9, func(l *results.Line) { l.Size = nil }),
		success("unchanged", 10, func(l *results.Line) { l.Outcome = core.NotModified }),
		strings.TrimSpace(success("torn", 11)),
	).open(t)
	expect(t, x, map[string]int64{
		"twice": 2, "failed later": 3, `"quoted" é`: 4, long: 5, "empty": 0, "sha256": 6, "rewritten": 7, "unchanged": 10,
		"TWICE": -1, "checked": -1, "short digest": -1, "no size": -1, "torn": -1, "": -1,
	})
}

func TestAVersionIsThatOfTheURLThatAnswered(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 5e6, time.UTC)
	x := newFixture(t, success("Direct", 1), success("moved", 1, func(l *results.Line) {
		l.FinalURL, l.ETag, l.LastModified, l.ContentType, l.FetchedAt = "target", `W/"1"`, "Thu, 01 Jan 2026 10:00:00 GMT", "text/plain", at
	})).open(t)
	want := results.Earlier{
		Version: core.Version{URL: "target", ETag: `W/"1"`, LastModified: "Thu, 01 Jan 2026 10:00:00 GMT"}, ContentType: "text/plain",
		Size: 1, SHA256: sha256.Sum256([]byte{0}), CapturedURL: "target", CapturedAt: at,
	}
	if got, _ := x.Find("moved"); got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, _ := x.Find("Direct"); got == nil || got.Version.URL != "direct" {
		t.Errorf("got %+v, want a normalised URL", got)
	}
}

func TestOnlyARevisitRecordNamesTheFirstCapture(t *testing.T) {
	revisit := func(url, path string, offset int64) string {
		return success(url, 1, func(l *results.Line) {
			l.Outcome, l.FetchedAt, l.Path, l.Offset = core.NotModified, time.Now(), path, &offset
		})
	}
	f := newFixture(t)
	f.write(t, revisit("named", "shard", 3), revisit("moved away", "gone", 3), revisit("damaged", "shard", 4), revisit("negative", "shard", -1),
		revisit("outside", "../"+filepath.Base(f.Dir)+"/shard", 3), revisit("no shard", "", 0))
	shard := bytes.NewBufferString("...")
	member := gzip.NewWriter(shard)
	fmt.Fprint(member, "WARC/1.1\r\nWARC-Refers-To-Target-URI: first\r\nWARC-Refers-To-Date: 2026-03-01T12:00:00.005Z\r\n\r\n")
	must(t, errors.Join(member.Close(), os.WriteFile(filepath.Join(f.Dir, "shard"), shard.Bytes(), 0o600)))

	x := f.open(t)
	if got, _ := x.Find("named"); got == nil || got.CapturedURL != "first" || !got.CapturedAt.Equal(time.Date(2026, 3, 1, 12, 0, 0, 5e6, time.UTC)) {
		t.Errorf("got %+v", got)
	}
	for _, url := range []string{"moved away", "damaged", "negative", "outside", "no shard"} {
		if got, err := x.Find(url); got == nil || got.CapturedURL != "" || !got.CapturedAt.IsZero() {
			t.Errorf("%s: got %+v, %v, want a body whose capture is unknown", url, got, err)
		}
	}
}

func TestManyGoroutinesFindEveryURLAndNoOther(t *testing.T) {
	var lines []string
	sizes := map[string]int64{}
	for i := range int64(3000) {
		lines = append(lines, success(fmt.Sprint(i), i%50))
		sizes[fmt.Sprint(i)], sizes[fmt.Sprint("no ", i)] = i%50, -1
	}
	x := newFixture(t, lines...).open(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { expect(t, x, sizes) })
	}
	all.Wait()
}

func TestATableIsBuiltOnlyIfItDoesNotFit(t *testing.T) {
	f := newFixture(t, success("a", 1))
	step := func(what string, builds int, size int64) {
		t.Helper()
		x, err := Open(t.Context(), f.Config)
		must(t, err)
		expect(t, x, map[string]int64{"a": size})
		must(t, x.Close())
		if left, _ := os.ReadDir(f.Temp); f.builds != builds || len(left) > 0 {
			t.Errorf("%s: %d builds, want %d; left %v", what, f.builds, builds, left)
		}
	}
	step("at first", 1, 1)
	step("unchanged", 1, 1)
	f.write(t, success("a", 1), success("a", 2))
	step("longer", 2, 2)
	f.write(t, success("a", 3), success("b", 2))
	must(t, os.Chtimes(filepath.Join(f.Dir, results.File), time.Time{}, time.Unix(1, 0)))
	step("as long, but written again", 3, 3)
	for i, length := range []int64{headerBytes + 1, 0} {
		must(t, os.Truncate(f.Table, length))
		step("cut short", 4+i, 3)
	}
}

func TestAnInterruptLeavesNoTable(t *testing.T) {
	f := newFixture(t, success("a", 1))
	must(t, os.Truncate(filepath.Join(f.Dir, results.File), longResults))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Open(ctx, f.Config)
	left, _ := os.ReadDir(f.Temp)
	if _, tableErr := os.Stat(f.Table); !errors.Is(err, context.Canceled) || tableErr == nil || len(left) > 0 {
		t.Errorf("got %v, with the table's %v and the files %v", err, tableErr, left)
	}
	if !strings.Contains(f.log.String(), "indexing") {
		t.Errorf("long results were indexed with the log %q", &f.log)
	}
}

func TestLinesThatARunTakesBackAreMissed(t *testing.T) {
	f := newFixture(t, success("a", 1), success("b", 2), success("c", 3))
	x := f.open(t)
	f.write(t, success("a", 1), success("d", 4))
	expect(t, x, map[string]int64{"a": 1, "b": -1, "c": -1, "d": -1})
}

func TestAFolderWithoutDigestsIsWarnedOf(t *testing.T) {
	f := newFixture(t, `{"url":"a","outcome":"ok"}`+"\n")
	expect(t, f.open(t), map[string]int64{"a": -1})
	if !strings.Contains(f.log.String(), "no result with a digest") {
		t.Errorf("the log is %q", &f.log)
	}
}

func TestRunsMergeToTheLastEntryOfEachKey(t *testing.T) {
	for _, count := range []int64{0, 1, 7, 8, 700, 703} {
		scratch, err := os.Create(filepath.Join(t.TempDir(), "runs"))
		must(t, err)
		s, random, last := newSorter(scratch, 7), rand.New(rand.NewPCG(1, 2)), map[uint64]int64{}
		for offset := range count {
			key := 1 + random.Uint64N(300)
			last[key] = offset
			must(t, s.add(entry{key, offset}))
		}
		var got, want []entry
		for _, key := range slices.Sorted(maps.Keys(last)) {
			want = append(want, entry{key, last[key]})
		}
		must(t, errors.Join(s.lastOfEachKey(t.Context(), func(e entry) { got = append(got, e) }), scratch.Close()))
		if !slices.Equal(got, want) {
			t.Errorf("of %d entries got %v, want %v", count, got, want)
		}
	}
}
