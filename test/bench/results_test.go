package bench_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkResults exports one million and ten million results in each format, and
// fails if the second takes twice the memory. It needs 4 GB in TMPDIR.
func BenchmarkResults(b *testing.B) {
	const few, many = 1_000_000, 10_000_000
	peaks := map[string]float64{}
	for _, rows := range []int{few, many} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			dir := writeResults(b, rows)
			for _, format := range []string{"jsonl", "urls", "csv", "parquet"} {
				b.Run(format, func(b *testing.B) {
					c := exportResults(b, dir, format, rows)
					if rows == few {
						peaks[format] = c.peakMiB
					} else if peak, ran := peaks[format]; ran && c.peakMiB > 2*peak {
						b.Errorf("%.0f MiB, against %.0f MiB for a tenth of the rows", c.peakMiB, peak)
					}
				})
			}
		})
	}
}

// exportResults writes to the null device, so that the disk's speed does not count.
func exportResults(b *testing.B, dir, format string, rows int) (c cost) {
	user := newUser(b)
	for b.Loop() {
		var stderr strings.Builder
		command := user.Command(b.Context(), "results", dir, "--format", format, "-o", os.DevNull)
		command.Stderr = &stderr
		if c = measure(b, command); !strings.HasSuffix(stderr.String(), fmt.Sprintf(": %d.\n", rows)) {
			b.Fatalf("want %d results, got %q", rows, &stderr)
		}
	}
	b.ReportMetric(float64(rows)/c.elapsed.Seconds(), "rows/s")
	b.ReportMetric(c.cpu.Seconds(), "cpu-s")
	b.ReportMetric(c.peakMiB, "peak-MiB")
	return c
}

// writeResults returns a folder like that of an image set, in which a tenth failed.
func writeResults(b *testing.B, rows int) string {
	dir := b.TempDir()
	file, err := os.Create(filepath.Join(dir, "results.jsonl"))
	must(b, err)
	out, began := bufio.NewWriterSize(file, 1<<20), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for i := range rows {
		sum := sha256.Sum256([]byte(strconv.Itoa(i)))
		host := fmt.Sprintf("img%d.example.com", i%50_000)
		fmt.Fprintf(out, `{"url":"https://%s/photos/%x.jpg","host":"%[1]s",`, host, sum[:8])
		timing := fmt.Sprintf(`"attempts":1,"fetched_at":"%s","duration_ms":%d`,
			began.Add(time.Duration(i)*time.Millisecond).Format(time.RFC3339Nano), sum[0])
		if i%10 == 0 {
			fmt.Fprintf(out, `"outcome":"http_error","status":404,%s,"error":"the server answered 404 Not Found"`, timing)
		} else {
			fmt.Fprintf(out, `"outcome":"ok","status":200,"content_type":"image/jpeg",%s,"size":%d,"sha256":"%x","path":"tar/%06d.tar","offset":%d`,
				timing, 1000+300*int(sum[1]), sum, i/20_000, i%20_000*51_200)
		}
		fmt.Fprintf(out, `,"meta":{"id":%d,"caption":"A photo, number %[1]d","similarity":%.4f,"safe":%t}}`+"\n", i, float64(sum[2])/256, sum[3] > 9)
	}
	must(b, out.Flush())
	must(b, file.Close())
	return dir
}
