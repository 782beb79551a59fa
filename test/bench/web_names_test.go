package bench_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

// deadSites returns a page or two of that many names, of which a third never
// answer, a third never accept, and a third never resolve.
func (w web) deadSites(names int) (urls []string) {
	for i := range names / 3 {
		address := i * 7 % webAddresses
		deaf := origin.StartDeaf(w.b, fmt.Sprint("deaf", i), address)
		for _, base := range []string{w.Base(fmt.Sprint("silent", i), address), deaf, w.Base(fmt.Sprint("unknown", i), address)} {
			urls = append(urls, origin.List(base, 1+i%3)...)
		}
	}
	return urls
}

func startWebWithDeadSites(b *testing.B) web {
	return startWeb(b, func(name string) origin.Answer {
		answer := origin.Resolve(name)
		answer.Drop = strings.HasPrefix(name, "unknown")
		return answer
	}, func(v origin.Visit, r *origin.Reply) { r.Silence = strings.HasPrefix(v.Name, "silent") })
}

// BenchmarkWebDeadHosts adds 6% of dead hosts. s-all is the time until the last of
// them is given up, in a run of its own.
func BenchmarkWebDeadHosts(b *testing.B) {
	for b.Loop() {
		control, w := control(b), startWebWithDeadSites(b)
		healthy, dead := w.sites(webNames), w.deadSites(webNames*6/100)
		compare(b, w.fetch(shuffled(healthy, dead)).timeFor(healthyShare, healthy, 4*control), control, 1.5)

		w = startWebWithDeadSites(b)
		healthy, dead = w.sites(webNames), w.deadSites(webNames*6/100)
		run := w.fetch(shuffled(healthy, dead)).start().toTheEnd(3 * time.Minute)
		if got := run.outcomes(); got["ok"] != len(healthy) || len(run.results) != len(healthy)+len(dead) {
			b.Errorf("%d healthy and %d dead URLs ended as %v", len(healthy), len(dead), got)
		}
		b.ReportMetric(time.Since(run.began).Seconds(), "s-all")
		b.ReportMetric(run.peakMiB, "MiB")
		w.checkRobots()
	}
}

// BenchmarkWebDeadBacklogs puts 2,000 silent hosts with 100 long URLs each before the
// healthy ones. Its time includes reading them.
func BenchmarkWebDeadBacklogs(b *testing.B) {
	for b.Loop() {
		control, w := control(b), startWebWithDeadSites(b)
		var dead []string
		for i := range 2000 {
			dead = append(dead, origin.List(w.Base(fmt.Sprint("silent", i), i%webAddresses)+"/"+strings.Repeat("x", 250), 100)...)
		}
		healthy := shuffled(w.sites(webNames))
		compare(b, w.fetch(append(dead, healthy...)).timeFor(healthyShare, healthy, 4*control), control, 2)
	}
}

func BenchmarkWebSlowDNS(b *testing.B) {
	for b.Loop() {
		control := control(b)
		w := startWeb(b, func(name string) origin.Answer {
			time.Sleep(300 * time.Millisecond)
			return origin.Resolve(name)
		}, nil)
		urls := shuffled(w.sites(webNames))
		compare(b, w.fetch(urls).timeFor(healthyShare, urls, 4*control), control, 1.5)
		w.checkRobots()
	}
}

// quota lets a number of events pass in any one second.
type quota struct {
	perSecond int
	// strict counts the events that it refuses too.
	strict bool

	mu     sync.Mutex
	recent []time.Time
}

func (q *quota) allows() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.recent) > 0 && time.Since(q.recent[0]) >= time.Second {
		q.recent = q.recent[1:]
	}
	allowed := len(q.recent) < q.perSecond
	if allowed || q.strict {
		q.recent = append(q.recent, time.Now())
	}
	return allowed
}

// BenchmarkWebWeakResolver has a name server that bears 200 queries a second, which
// is 100 names. A strict one also holds against us the queries that it turns down.
func BenchmarkWebWeakResolver(b *testing.B) {
	for _, kind := range []string{"drops", "fails", "drops-strictly", "fails-strictly"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				queries, drops := &quota{perSecond: 200, strict: strings.HasSuffix(kind, "strictly")}, strings.HasPrefix(kind, "drops")
				w := startWeb(b, func(name string) origin.Answer {
					if queries.allows() {
						return origin.Resolve(name)
					}
					return origin.Answer{Drop: drops, Fail: !drops}
				}, nil)
				urls := shuffled(w.sites(3000))
				wantOK(w.fetch(urls).start().toTheEnd(3*time.Minute), len(urls), 0.99)
				w.checkRobots()
			}
		})
	}
}
