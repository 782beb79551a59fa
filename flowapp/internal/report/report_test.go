package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

func noon() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

func success(host string, at time.Time, ms int64) results.Line {
	return results.Line{URL: "http://" + host + "/", Host: host, Outcome: core.OK, Status: 200, FetchedAt: at, DurationMS: &ms, Size: new(int64(1024))}
}

func failure(host, problem string) results.Line {
	return results.Line{URL: "http://" + host + "/gone", Host: host, Outcome: core.HTTPError, Status: 404, Error: problem}
}

func jsonl[T any](tb testing.TB, values ...T) string {
	tb.Helper()
	var text strings.Builder
	for _, value := range values {
		if err := json.NewEncoder(&text).Encode(value); err != nil {
			tb.Fatal(err)
		}
	}
	return text.String()
}

// folder has no status file if status is empty.
func folder(tb testing.TB, lines, status string) string {
	tb.Helper()
	dir := tb.TempDir()
	err := os.WriteFile(filepath.Join(dir, results.File), []byte(lines), 0o600)
	if err == nil && status != "" {
		err = os.WriteFile(filepath.Join(dir, results.StatusFile), []byte(status), 0o600)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

func read(tb testing.TB, lines, status string) *Report {
	tb.Helper()
	r, err := Read(tb.Context(), folder(tb, lines, status), noon())
	if err != nil {
		tb.Fatal(err)
	}
	r.Dir = "out"
	return r
}

func TestStateOfTheRun(t *testing.T) {
	for _, c := range []struct {
		name    string
		status  results.Status
		state   State
		pending int64
	}{
		{"fresh", results.Status{UpdatedAt: noon().Add(-3 * time.Second), Running: true, Done: 2, Pending: 5}, Running, 5},
		{"behind the results", results.Status{UpdatedAt: noon(), Running: true, Done: 1, Pending: 5}, Running, 4},
		{"far behind them", results.Status{UpdatedAt: noon(), Running: true, Pending: 1}, Running, 0},
		{"stale", results.Status{UpdatedAt: noon().Add(-time.Minute), Running: true, Done: 2, Pending: 5}, Killed, 5},
		{"rows left", results.Status{Done: 2, Pending: 5}, Stopped, 5},
		{"input left", results.Status{Done: 2, UnreadInputs: []string{"urls.txt"}}, Stopped, 0},
		{"nothing left", results.Status{Done: 2}, Finished, 0},
	} {
		r := read(t, jsonl(t, failure("a", ""), failure("b", "")), jsonl(t, c.status))
		if r.State != c.state || r.Pending.Rows != c.pending {
			t.Errorf("%s: %s with %d pending, want %s with %d", c.name, r.State, r.Pending.Rows, c.state, c.pending)
		}
	}
}

func TestResultsAreReportedWithoutAStatus(t *testing.T) {
	for status, notes := range map[string]int{"": 0, `{"running":`: 1} {
		r := read(t, jsonl(t, failure("a", "")), status)
		if r.Results != 1 || r.State != Unknown || r.Pending != nil || len(r.Notes) != notes {
			t.Errorf("status %q: %+v", status, r)
		}
	}
}

func TestDamagedLinesAreCountedAndATornOneIsNot(t *testing.T) {
	good := jsonl(t, success("a", noon(), 1))
	damaged := []string{
		"\x00\x00", "{}", `{"outcome":"ok","status":1000}`, `{"outcome":"ok","duration_ms":-1}`,
		`{"outcome":"ok","fetched_at":"9999-12-31T23:59:59Z","duration_ms":5000}`,
		strings.Repeat(" ", maxLine) + `{"outcome":"ok"}`,
	}
	r := read(t, good+strings.Join(damaged, "\n")+"\n"+good+strings.TrimSuffix(good, "\n"), "")
	if r.Results != 2 || r.UnreadableLines != int64(len(damaged)) || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "line 2") {
		t.Errorf("got %+v", r)
	}
}

func TestOutcomesAreLimited(t *testing.T) {
	var lines []results.Line
	for i := range maxOutcomes + 5 {
		lines = append(lines, results.Line{Outcome: core.Outcome(fmt.Sprint("kind", i))})
	}
	if r := read(t, jsonl(t, lines...), ""); len(r.Outcomes) != maxOutcomes || r.UnreadableLines != 5 {
		t.Errorf("%d outcomes, %d unreadable lines", len(r.Outcomes), r.UnreadableLines)
	}
}

func TestReadingCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, folder(t, jsonl(t, failure("a", "")), ""), noon()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAFullHostTableKeepsItsLeaders(t *testing.T) {
	const limit = 100
	tally := newTally()
	tally.hosts = newHostTable(limit)
	tally.add(new(success("slow", noon(), 9000)))
	for i := range 50 * limit {
		tally.add(new(success(fmt.Sprint("host", i), noon(), 5)))
		if i%200 == 0 {
			tally.add(new(failure("weak", "gone")))
		}
		if held := len(tally.hosts.byName); held > limit {
			t.Fatalf("%d hosts are held", held)
		}
	}
	r := tally.report()
	if r.SlowestHosts[0].Host != "slow" || r.FailingHosts[0].Failed != 25 || r.Results != 50*limit+26 {
		t.Errorf("slowest %+v, failing %+v, %d results", r.SlowestHosts[0], r.FailingHosts, r.Results)
	}
	if text := render(t, r.WriteText); !r.HostsApproximate || !strings.Contains(text, "approximate") || !strings.Contains(text, "over 100") {
		t.Errorf("the report passes for exact:\n%s", text)
	}
}

func TestACutHostListKeepsItsLeaders(t *testing.T) {
	lines := []results.Line{success("z-slow", noon(), 9000), failure("z-weak", "gone")}
	for i := range 4 * listedHosts {
		lines = append(lines, success(fmt.Sprint("host", i), noon(), 5))
	}
	r := read(t, jsonl(t, lines...), "")
	if r.HostsApproximate || r.HostCount != len(lines) || len(r.Hosts) > 3*listedHosts {
		t.Errorf("%d of %d hosts are listed", len(r.Hosts), r.HostCount)
	}
	contains(t, render(t, r.WriteHTML), "z-slow", "z-weak", "Of 2,002 hosts")
	contains(t, render(t, r.WriteText), "Slowest hosts (top 10)")
}

func TestAnInstantHostIsStillRanked(t *testing.T) {
	if r := read(t, jsonl(t, success("a", noon(), 0), failure("untimed", "")), ""); len(r.SlowestHosts) != 1 {
		t.Errorf("got %+v", r.SlowestHosts)
	}
}

func TestALongRunHasLongerSteps(t *testing.T) {
	var lines []results.Line
	for second := range 3000 {
		lines = append(lines, success("a", noon().Add(time.Duration(second)*time.Second), 0))
	}
	want := Throughput{StepSeconds: 30}
	for i := range 100 {
		want.Intervals = append(want.Intervals, Interval{noon().Add(time.Duration(i) * 30 * time.Second), Counts{Results: 30, Bytes: 30 << 10}})
	}
	if got := read(t, jsonl(t, lines...), "").Throughput; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRunsDaysApartKeepTheirDetail(t *testing.T) {
	later := noon().AddDate(0, 0, 3)
	r := read(t, jsonl(t, success("a", noon(), 0), success("a", noon(), 0), success("a", noon(), 2000), success("a", later, 0)), "")
	c := r.Throughput.charts()[0]
	var bars []string
	for _, b := range c.Bars {
		bars = append(bars, fmt.Sprintf("%d:%g", b.X, b.Height))
	}
	if got := strings.Join(bars, " "); got != "0:100 2:50 4:50" || c.Top != "2" || len(c.Gaps) != 1 {
		t.Fatalf("got %+v", c)
	}
	contains(t, c.Gaps[0].Label, "3 days")
}

func TestCredentialsAreDropped(t *testing.T) {
	for url, want := range map[string]string{
		"https://example.com/a":               "https://example.com/a",
		"https://example.com/@name":           "https://example.com/@name",
		"https://user:secret@example.com/a":   "https://…@example.com/a",
		"https://secret@example.com/@name":    "https://…@name",
		"https://user:se/cr@et@example.com/":  "https://…@example.com/",
		"https://user:sec#ret@example.com/":   "https://…",
		"https:///secret@example.com/":        "https://…@example.com/",
		`https:\\user:secret@example.com`:     "…@example.com",
		"user:secret@example.com/?to=ftp://a": "…@example.com/?…",
		"https://example.com/a?token=secret":  "https://example.com/a?…",
		"http://a:81/?mail=b@c&token=secret":  "http://…",
	} {
		if got := results.Redact(url); got != want {
			t.Errorf("%s became %s, want %s", url, got, want)
		}
	}
}

// BenchmarkRead shows what a new host on every line costs beside a single host.
func BenchmarkRead(b *testing.B) {
	const count = 3 * maxHosts
	for _, hosts := range []int{1, count} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			lines := make([]results.Line, count)
			for i := range lines {
				lines[i] = success(fmt.Sprint("host", i%hosts), noon(), int64(i%997))
			}
			dir := folder(b, jsonl(b, lines...), "")
			for b.Loop() {
				if _, err := Read(b.Context(), dir, noon()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}
