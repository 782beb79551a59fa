package bench_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkSince asks for the same number of URLs, spread evenly over one million and over ten
// million earlier results, and fails if the second takes half as much memory again. It needs
// 4 GB in TMPDIR.
func BenchmarkSince(b *testing.B) {
	const few, many, asked = 1_000_000, 10_000_000, 50_000
	var fewPeak float64
	harness.Binary(b) // building it would count as part of the start
	for _, rows := range []int{few, many} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			farm := origin.Start(b, 50, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("If-None-Match") != "" {
					w.WriteHeader(http.StatusNotModified)
				}
			}))
			url := func(i int) string { return fmt.Sprintf("%s/photos/%016x.jpg", farm.URLs[i/1000%len(farm.URLs)], i) }
			earlier, list := writeEarlier(b, rows, url), writeList(b, asked, func(i int) string { return url(i * (rows / asked)) })
			var c cost
			for b.Loop() {
				before, began := len(farm.Requests()), time.Now()
				c = fetch(b, asked, `"outcome":"not_modified"`, list, "--since", earlier, "--allow-private", "--rate", "0")
				b.ReportMetric(farm.Requests()[before].Time.Sub(began).Seconds(), "s-to-first-request")
			}
			b.ReportMetric(c.elapsed.Seconds(), "s")
			b.ReportMetric(c.peakMiB, "peak-MiB")
			if rows == few {
				fewPeak = c.peakMiB
			} else if fewPeak > 0 && c.peakMiB > 1.5*fewPeak {
				b.Errorf("%.0f MiB, against %.0f MiB for a tenth of the rows", c.peakMiB, fewPeak)
			}
		})
	}
}

// writeEarlier returns a folder in which every URL was ok, with an ETag.
func writeEarlier(b *testing.B, rows int, url func(int) string) string {
	dir := b.TempDir()
	file, err := os.Create(filepath.Join(dir, "results.jsonl"))
	must(b, err)
	out := bufio.NewWriterSize(file, 1<<20)
	for i := range rows {
		fmt.Fprintf(out, `{"url":"%s","host":"127.1.0.1","outcome":"ok","status":200,"content_type":"image/jpeg","etag":"\"%d\"","attempts":1,`+
			`"fetched_at":"2026-03-01T12:00:00.123Z","duration_ms":20,"size":51200,"sha256":"%x","path":"tar/000000.tar","offset":512,"meta":{"id":%[2]d}}`+"\n",
			url(i), i, sha256.Sum256(fmt.Append(nil, i)))
	}
	must(b, out.Flush())
	must(b, file.Sync())
	must(b, file.Close())
	return dir
}
