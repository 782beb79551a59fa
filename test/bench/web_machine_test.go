package bench_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// randomText does not repeat, so neither the state nor a store can compress it away.
func randomText(random *rand.Rand, size int) []byte {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte('a' + random.IntN(26))
	}
	return text
}

// BenchmarkWebWideRows has 200,000 rows on 20,000 hosts, each with 3,000 bytes in
// another column. The target is 400 MiB.
func BenchmarkWebWideRows(b *testing.B) {
	const rows = 200_000
	for b.Loop() {
		w, random := startWeb(b, origin.Resolve, nil), rand.New(rand.NewPCG(1, 2))
		order := random.Perm(rows)
		list := writeList(b, rows, func(i int) string {
			host := order[i] % webNames
			return fmt.Sprintf(`{"url":"%s/%d","caption":"%s"}`, w.Base(fmt.Sprint("site", host), host%webAddresses), i, randomText(random, 3000))
		})
		run := prepare(b, list, "--format", "jsonl", "--dns", w.dns.Addr).start().toTheEnd(10 * time.Minute)
		wantOK(run, rows, 1)
		b.ReportMetric(run.peakMiB, "MiB")
		if run.peakMiB > 400 {
			b.Errorf("the peak was %.0f MiB", run.peakMiB)
		}
		w.checkRobots()
	}
}

// BenchmarkWebManyHosts reports the peak memory of the healthy list, and that of
// one with ten times the hosts over it.
func BenchmarkWebManyHosts(b *testing.B) {
	peak := func(names int) float64 {
		w := startWeb(b, origin.Resolve, nil)
		urls := shuffled(w.sites(names))
		run := w.fetch(urls, "--store", "none").start().toTheEnd(10 * time.Minute)
		wantOK(run, len(urls), 1)
		return run.peakMiB
	}
	for b.Loop() {
		few, many := peak(webNames), peak(10*webNames)
		b.ReportMetric(few, "MiB")
		b.ReportMetric(many/few, "x-MiB-10x")
	}
}

// longestGap is the longest time between two neighbours.
func longestGap(times []time.Duration) (gap time.Duration) {
	for i := 1; i < len(times); i++ {
		gap = max(gap, times[i]-times[i-1])
	}
	return gap
}

// reportGaps gives the longest time in which no request came, and in which no
// result reached the disk.
func (w web) reportGaps(run *watched) {
	var requests, results []time.Duration
	for _, v := range w.Visits() {
		requests = append(requests, v.Time.Sub(run.began))
	}
	for _, a := range run.results {
		results = append(results, a.after)
	}
	w.b.ReportMetric(longestGap(requests).Seconds(), "s-no-request")
	w.b.ReportMetric(longestGap(results).Seconds(), "s-no-result")
	if longestGap(requests) > 2*time.Second {
		w.b.Errorf("no host got a request for %s", longestGap(requests))
	}
}

// steadySites keep 200 hosts busy for half a minute.
func (w web) steadySites() (urls []string) {
	for i := range 200 {
		urls = append(urls, origin.List(w.Base("site", i), 60)...)
	}
	return urls
}

// BenchmarkWebLargeBody puts 600 MiB of text into a WARC while other hosts are at work.
func BenchmarkWebLargeBody(b *testing.B) {
	piece := randomText(rand.New(rand.NewPCG(1, 2)), 1<<20)
	large := origin.StartOn(b, "127.2.0.1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < 600 && strings.HasSuffix(r.URL.Path, "large"); i++ {
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	}))
	for b.Loop() {
		w := startWeb(b, origin.Resolve, nil)
		urls := slices.Concat([]string{large.URLs[0] + "/large"}, w.steadySites())
		run := w.fetch(urls, "--store", "warc").start().toTheEnd(5 * time.Minute)
		wantOK(run, len(urls), 1)
		w.reportGaps(run)
	}
}

// BenchmarkWebUnreadLog logs each result to a pipe that nobody reads.
func BenchmarkWebUnreadLog(b *testing.B) {
	for b.Loop() {
		unread, pipe, err := os.Pipe()
		must(b, err)
		w := startWeb(b, origin.Resolve, nil)
		urls := w.steadySites()
		run := w.fetch(urls, "--verbose")
		run.command.Stderr = pipe
		time.AfterFunc(time.Minute, func() { _ = unread.Close() }) // a run that hangs ends by that
		wantOK(run.start().toTheEnd(time.Minute), len(urls), 1)
		w.reportGaps(run)
		must(b, pipe.Close())
	}
}
