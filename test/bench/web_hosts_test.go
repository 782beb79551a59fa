package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// BenchmarkWebFailingPages times all the good pages of 20 unpaced hosts, of whose
// pages one in twenty always answers 500.
func BenchmarkWebFailingPages(b *testing.B) {
	timeOf := func(failing bool, limit time.Duration) time.Duration {
		w := startWeb(b, origin.Resolve, func(v origin.Visit, r *origin.Reply) {
			if failing && strings.HasSuffix(v.Path, "?bad") {
				r.Status = http.StatusInternalServerError
			}
		})
		var urls, good []string
		for i := range 20 {
			for page, url := range origin.List(w.Base("site", i), 1000) {
				if page%20 == 0 {
					urls = append(urls, url+"?bad")
				} else {
					urls, good = append(urls, url), append(good, url)
				}
			}
		}
		defer w.checkRobots()
		return w.fetch(shuffled(urls), "--rate", "0").timeFor(1, good, limit)
	}
	for b.Loop() {
		control := timeOf(false, 5*time.Minute)
		compare(b, timeOf(true, 3*control), control, 2.5)
	}
}

// BenchmarkWebHostAway has a host of 20,000 URLs go away for 8 s, after the first
// thousand. It is unpaced and answers at once, so that the run is short.
func BenchmarkWebHostAway(b *testing.B) {
	for name, away := range map[string]origin.Reply{
		"resets": {Reset: true}, "502": {Status: http.StatusBadGateway}, "503": {Status: http.StatusServiceUnavailable},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var visits, back atomic.Int64
				w := startWeb(b, origin.Resolve, func(v origin.Visit, r *origin.Reply) {
					*r = (origin.Reply{})
					if visits.Add(1) == 1000 {
						back.Store(v.Time.Add(8 * time.Second).UnixNano())
					}
					if v.Time.UnixNano() < back.Load() {
						*r = away
					}
				})
				urls := origin.List(w.Base("site", 0), 20_000)
				wantOK(w.fetch(urls, "--rate", "0").start().toTheEnd(3*time.Minute), len(urls), 1)
				w.checkRobots()
			}
		})
	}
}

// BenchmarkWebBadFirstPages has ten pages that always reset before 2,000 good ones.
func BenchmarkWebBadFirstPages(b *testing.B) {
	for b.Loop() {
		w := startWeb(b, origin.Resolve, func(v origin.Visit, r *origin.Reply) { *r = origin.Reply{Reset: strings.HasPrefix(v.Path, "/bad")} })
		urls := slices.Concat(origin.List(w.Base("site", 0)+"/bad", 10), origin.List(w.Base("site", 0), 2000))
		wantOK(w.fetch(urls, "--rate", "200").start().toTheEnd(3*time.Minute), 2000, 1)
		w.checkRobots()
	}
}

// BenchmarkWebSharedAddress has 1,000 names on an address that answers 429 above
// some requests a second: above the default --address-rate, or below it.
func BenchmarkWebSharedAddress(b *testing.B) {
	for _, bears := range []int{60, 25} {
		b.Run(fmt.Sprint("bears-", bears), func(b *testing.B) {
			for b.Loop() {
				requests := &quota{perSecond: bears}
				w := startWeb(b, origin.Resolve, func(_ origin.Visit, r *origin.Reply) {
					if !requests.allows() {
						r.Status = http.StatusTooManyRequests
					}
				})
				var urls []string
				for i := range 1000 {
					urls = append(urls, origin.List(w.Base(fmt.Sprint("site", i), 0), 1+i%2)...)
				}
				wantOK(w.fetch(shuffled(urls)).start().toTheEnd(5*time.Minute), len(urls), 0.99)

				var times []time.Time
				for _, v := range w.Visits() {
					times = append(times, v.Time)
				}
				_, most := within(times, 5*time.Second, time.Now())
				b.ReportMetric(float64(most)/5, "requests/s")
				if most > 5*51 {
					b.Errorf("the address had %d requests in five seconds", most)
				}
				w.checkRobots()
			}
		})
	}
}

// BenchmarkWebLongHost lists a host of 20,000 URLs amid 100,000 small ones. x-rate
// is the share of its rate that it gets in its worst ten seconds, the start included.
func BenchmarkWebLongHost(b *testing.B) {
	const long, stretch = 20_000, 10 * time.Second
	for b.Loop() {
		w := startWeb(b, origin.Resolve, nil)
		small := shuffled(w.sites(100_000))
		urls := slices.Concat(small[:len(small)/2], origin.List(w.Base("long", 0), long), small[len(small)/2:])
		run := w.fetch(urls, "--log-format", "json")
		b.ReportMetric(run.timeFor(healthyShare, small, 5*time.Minute).Seconds(), "s-small")

		times := w.times("long")
		if len(times) == 0 {
			b.Fatal("the long host got no request")
		}
		fewest, _ := within(times, stretch, run.began.Add(run.results[len(run.results)-1].after))
		share := float64(fewest) / stretch.Seconds() / defaultRate
		b.ReportMetric(share, "x-rate")
		if share < 0.9 {
			b.Errorf("the long host fell to %.2f of its rate", share)
		}
		b.ReportMetric(times[0].Sub(run.began).Seconds(), "s-first")
		for line := range strings.Lines(run.stderr.String()) {
			var record struct {
				Msg     string
				Reading bool
				Left    float64 `json:"seconds_left"`
			}
			must(b, json.Unmarshal([]byte(line), &record))
			if needs := float64(long-len(times)) / defaultRate; record.Msg == "progress" && !record.Reading && record.Left < needs {
				b.Errorf("the long host needs %.0f s, and the progress is %s", needs, line)
				break
			}
		}
		w.checkRobots()
	}
}
