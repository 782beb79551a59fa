package bench_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

const (
	million = 1_000_000
	isOK    = `"outcome":"ok"`
)

// describeList runs a list in which every other URL is of one host, and the rest
// are of the other hosts at random.
func describeList(b *testing.B, urls, hosts int) cost {
	random := rand.New(rand.NewPCG(1, 2))
	list := writeList(b, urls, func(i int) string {
		if i%2 == 0 {
			return fmt.Sprintf("https://big.test/photos/%d.jpg", i)
		}
		return fmt.Sprintf("https://host-%d.test/photos/%d.jpg", random.IntN(hosts), i)
	})
	return fetch(b, urls, isOK, list, "--fetcher", "describe", "--store", "none")
}

// BenchmarkScale has the targets 256 MiB for a million URLs, and for ten million
// 512 MiB and 20 times as long.
func BenchmarkScale(b *testing.B) {
	for b.Loop() {
		small, large := describeList(b, million, 50_000), describeList(b, 10*million, million)
		b.ReportMetric(small.peakMiB, "MiB-1M")
		b.ReportMetric(large.peakMiB, "MiB-10M")
		b.ReportMetric(small.elapsed.Seconds(), "s-1M")
		b.ReportMetric(large.elapsed.Seconds()/small.elapsed.Seconds(), "x-10M")
	}
}

// BenchmarkBehindASlowHost puts a million URLs of a slow host before those of a
// hundred others. x-read is when the others are done, over when the same million
// alone has been read; s-first is when the first result is on the disk.
func BenchmarkBehindASlowHost(b *testing.B) {
	const others = 100
	slow := origin.StartOn(b, "127.0.0.1", origin.Pages(200*time.Millisecond))
	quick := origin.Start(b, others, origin.Pages(0))
	line := func(i int) string {
		if i < million {
			return fmt.Sprintf("%s/photos/%d.jpg", slow.URLs[0], i)
		}
		return quick.URLs[i-million] + "/page"
	}
	// until runs a list up to a condition, and returns when that and the first result came.
	until := func(urls int, holds func(*harness.Process) bool) (first, last time.Duration) {
		user, list, began := newUser(b), writeList(b, urls, line), time.Now()
		run := user.Start("fetch", list, "--out", "out", "--allow-private", "--ignore-robots", "--metrics", "127.0.0.1:0")
		run.Await("a result", func() bool { return user.Output("out").Count() > 0 })
		first = time.Since(began)
		run.Await("the end of the list", func() bool { time.Sleep(50 * time.Millisecond); return holds(run) })
		last = time.Since(began)
		run.Signal(os.Interrupt)
		run.Wait().Expect(130)
		return first, last
	}
	for b.Loop() {
		_, read := until(million, func(run *harness.Process) bool {
			return metric(harness.Metrics(run.Stderr()), "urlflow_backlog_urls") > million-200
		})
		served := len(quick.Requests())
		first, done := until(million+others, func(*harness.Process) bool { return len(quick.Requests()) == served+others })
		b.ReportMetric(first.Seconds(), "s-first")
		b.ReportMetric(read.Seconds(), "s-read")
		b.ReportMetric(done.Seconds()/read.Seconds(), "x-read")
	}
}

func metric(page, name string) (value float64) {
	if match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(page); match != nil {
		value, _ = strconv.ParseFloat(match[1], 64)
	}
	return value
}

// BenchmarkHugeBody has the target 100 MiB.
func BenchmarkHugeBody(b *testing.B) {
	const size, piece = 2 << 30, 1 << 20
	farm := origin.Start(b, 1, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		part := make([]byte, piece)
		for range size / piece {
			if _, err := w.Write(part); err != nil {
				return
			}
		}
	}))
	for b.Loop() {
		for _, store := range []string{"files", "warc", "tar"} {
			c := fetch(b, 1, `"size":2147483648`, farm.URLs[0], "--allow-private", "--ignore-robots", "--max-body", "2GiB", "--store", store)
			b.ReportMetric(c.peakMiB, "MiB-"+store)
		}
	}
}

// BenchmarkCompanion reports the companion's processor time for each URL, and
// that over the embedded runtime's for the same URLs. Neither downloads.
func BenchmarkCompanion(b *testing.B) {
	const count, hosts = 100_000, 500
	line := func(i int) string { return fmt.Sprintf("https://host-%d.test/photos/%d.jpg", i%hosts, i) }
	urls := make([]string, count)
	for i := range urls {
		urls[i] = line(i)
	}
	for b.Loop() {
		worker := flowsim.Start(b, flowsim.Options{
			Flags: []string{"--fetcher", "describe"}, Epoch: 100 * time.Millisecond,
			Env: []string{"URLFLOW_METRICS=127.0.0.1:0"},
		})
		worker.Patience = 5 * time.Minute
		worker.Send(flowsim.Messages(urls...)...)
		worker.Await("every row", func() bool { return worker.Status().Rows == count })
		seconds := metric(harness.Metrics(worker.Log()), "process_cpu_seconds_total")
		embedded := fetch(b, count, isOK, writeList(b, count, line), "--fetcher", "describe", "--store", "none")
		b.ReportMetric(seconds*1e6/count, "µs-CPU/URL")
		b.ReportMetric(seconds/embedded.cpu.Seconds(), "x-embedded")
	}
}
