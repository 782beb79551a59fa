// Package crash_test kills the built binary at random moments, and resumes it.
// For more kills than the default:
//
//	go test ./test/crash -run Kills -kills 60
package crash_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

//nolint:gochecknoglobals // flags must exist before the tests start
var (
	kills = flag.Int("kills", 6, "how often to kill the program, for each store")
	seed  = flag.Uint64("seed", 1, "the seed of the moments")
)

func TestMain(m *testing.M) { harness.Main(m) }

func stores() []string { return []string{"files", "warc", "tar", "none"} }

const (
	hosts, rate, perHost = 10, 50, 120
	// killsPerFolder leaves work to do at the last of them.
	killsPerFolder = 8
)

// body is sometimes large enough to go through a spool file.
func body(url string) string {
	if strings.HasSuffix(url, "77.txt") {
		return strings.Repeat(url, 10_000)
	}
	return origin.Body(url)
}

// ordeal is one folder's run, with kills and then to its end. It returns how many
// of the pages that never fail were requested again.
func ordeal(tb testing.TB, store string, random *rand.Rand, kills int) (repeats int) {
	var mended atomic.Bool
	refused := func(path string) bool { return strings.HasSuffix(path, "4.txt") }
	flaky := func(path string) bool { return strings.HasSuffix(path, "13.txt") || refused(path) }
	farm := origin.Start(tb, hosts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/robots.txt":
		case refused(r.URL.Path) && !mended.Load():
			w.WriteHeader(http.StatusUnauthorized)
		case flaky(r.URL.Path) && !mended.Load():
			w.WriteHeader(http.StatusBadGateway)
		default:
			fmt.Fprint(w, body("http://"+r.Host+r.RequestURI))
		}
	}))
	user, urls := harness.New(tb), farm.List(perHost)
	// Repeating rows makes the list slow enough to be killed while it is read.
	var rows []string
	for i, url := range urls {
		rows = append(rows, url)
		for range 40 {
			rows = append(rows, urls[random.IntN(i+1)])
		}
	}
	args := []string{
		"fetch", user.WriteList("urls.txt", rows), "--out", "out", "--store", store, "--shard-size", "256KiB",
		"--allow-private", "--rate", fmt.Sprint(rate), "--retries", "0",
	}

	again := [][]string{nil, {"--retry-failed"}, {"--redo", "401"}, {"--retry-failed", "--redo", "4xx"}}
	for range kills {
		run := user.Start(slices.Concat(args, again[random.IntN(len(again))])...)
		// A short life ends while it starts, recovers or reads; a long one while it downloads or commits.
		longest := time.Duration([]int{40, 120, 450}[random.IntN(3)]) * time.Millisecond
		time.Sleep(time.Duration(random.Int64N(int64(longest))))
		run.Signal(os.Kill)
		if exit := run.Wait(); exit.ExitCode() > 0 {
			tb.Fatalf("a resumed run failed: %s", exit)
		}
	}
	mended.Store(true)
	user.Run(slices.Concat(args, again[len(again)-1])...).Expect(0)

	out := user.Output("out")
	out.AllOK(urls, body)
	out.CheckStore(store)
	wantNoStrays(tb, out, store)
	for url, count := range farm.Requests().Pages().CountByURL() {
		if !flaky(url) {
			repeats += count - 1
		}
	}
	return repeats
}

func wantNoStrays(tb testing.TB, out harness.Output, store string) {
	err := fs.WalkDir(os.DirFS(out.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch path {
		case store, ".state/db":
			return fs.SkipDir
		case ".", "results.jsonl", "status.json", ".state", ".state/lock", ".state/version", ".state/settings.json", ".state/tmp":
			return err
		}
		return fmt.Errorf("%s is left behind", entry.Name())
	})
	if err != nil {
		tb.Fatal(err)
	}
}

func ordeals(tb testing.TB, store string, kills int) (repeats int) {
	random := rand.New(rand.NewPCG(*seed, uint64(store[0])))
	for ; kills > 0; kills -= killsPerFolder {
		repeats += ordeal(tb, store, random, min(kills, killsPerFolder))
	}
	return repeats
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	for _, store := range stores() {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			ordeals(t, store, *kills)
		})
	}
}

// BenchmarkKills makes 224 kills, with the checks of the test. It reports the
// requests that each kill costs, in seconds of downloading at the full rate.
func BenchmarkKills(b *testing.B) {
	const each = 7 * killsPerFolder
	for _, store := range stores() {
		b.Run(store, func(b *testing.B) {
			var repeats int
			for b.Loop() {
				repeats += ordeals(b, store, each)
			}
			b.ReportMetric(float64(repeats)/(hosts*rate)/float64(each*b.N), "s-refetched/kill")
		})
	}
}
