package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/adapters/local"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/flowapp/internal/console"
)

func noTarget() (string, time.Duration) { return "", 0 }

func TestTimeLeft(t *testing.T) {
	start := time.Unix(1e9, 0)
	now := start.Add(10 * time.Second)
	for want, busiest := range map[string]results.HostLoad{
		", 10s left":          {Host: "a.io", Pending: 4},
		", 5m0s left (a.io)":  {Host: "a.io", Pending: 600},
		", 2h47m left (a.io)": {Host: "a.io", Pending: 19_930},
		", 5m0s left (a.io, down, given up in 1m0s)": {Host: "a.io", Pending: 600, DownSince: start, WaitingUntil: now.Add(time.Minute)},
		", 1h5m left (a.io, paused)":                 {Host: "a.io", Pending: 600, PausedUntil: now.Add(time.Hour)},
	} {
		p := local.Progress{Pending: 1000, Run: local.RunTotals{Done: 1000}, Busiest: []results.HostLoad{busiest}, SlowestSeconds: busiest.SecondsNeeded(now, 2)}
		if got, _ := newMeter(start, noTarget).line(now, p); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

func TestTimeLeftNamesTheTargetThatOthersWaitFor(t *testing.T) {
	p := local.Progress{Pending: 2000, Busiest: []results.HostLoad{{Host: "a.io", Pending: 1}}, SlowestSeconds: 500}
	m := newMeter(time.Now(), func() (string, time.Duration) { return "cdn.io", 1000 * time.Second })
	if got, left := m.line(time.Now(), p); !strings.HasSuffix(got, ", 16m40s left (cdn.io)") || left != 1000 {
		t.Errorf("got %q and %g", got, left)
	}
}

func TestALargeBodyShowsItsShare(t *testing.T) {
	const gib = 1 << 30
	start := time.Unix(1e9, 0)
	for want, longest := range map[string]local.Transfer{
		"0/50 done, 0 failed, big.iso 25% of 20GiB, 512MiB/s, 30s left": {URL: "https://u:secret@a.io/big.iso?key=a/secret", Done: 5 * gib, Size: 20 * gib},
		"0/50 done, 0 failed, …a-very-long-name.gz at 5GiB, 512MiB/s":   {URL: "https://a.io/this-is-a-very-long-name.gz", Done: 5 * gib},
		"0/50 done, 0 failed, 0.0 URLs/s, 5GiB at 512MiB/s, 1s left":    {URL: "https://a.io/one-of-many.jpg", Done: 1 << 19, Size: 1 << 20},
		"0/50 done, 0 failed, last.iso 99% of 20GiB, 512MiB/s, 1s left": {URL: "https://a.io/last.iso", Done: 20*gib - 1, Size: 20 * gib},
	} {
		p := local.Progress{Pending: 50, Traffic: local.Traffic{Received: 5 * gib, Left: max(longest.Size-longest.Done, 0), Longest: longest}}
		if got, _ := newMeter(start, noTarget).line(start.Add(10*time.Second), p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPlainLinesArePeriodic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		display := NewDisplay(console.New(&out), func() local.Progress {
			return local.Progress{Pending: 5, Outcomes: map[core.Outcome]int64{core.OK: 4, core.Timeout: 1}, Run: local.RunTotals{Done: 5}}
		}, noTarget)
		display.Start()
		time.Sleep(2*plainInterval + time.Second)
		display.Stop()
		want := "5/10 done, 1 failed, 1.0 URLs/s, 0B at 0B/s, 5s left\n5/10 done, 1 failed, 0.5 URLs/s, 0B at 0B/s, 10s left\n"
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestALongWriteIsToldAtOnceAndTheTimeLeftAsANumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := console.New(&out)
		log.SetStyle(console.Style{JSON: true})
		display := NewDisplay(log, func() local.Progress {
			return local.Progress{
				Pending: 9, Busiest: []results.HostLoad{{Host: "a.io", Pending: 9}}, SlowestSeconds: 4.5,
				DownHosts: 2, Writing: true, WritingBytes: 600 << 20,
			}
		}, noTarget)
		display.Start()
		time.Sleep(plainInterval / 2)
		display.Stop()
		want := `"hosts_down":2,"writing":true,"seconds_left":5,"text":"0/9 done, 0 failed, 0.0 URLs/s, 0B at 0B/s, 2 hosts down, 5s left (a.io), writing 600MiB to the disk"}` + "\n"
		if !strings.HasSuffix(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("got %s", out.String())
		}
	})
}
