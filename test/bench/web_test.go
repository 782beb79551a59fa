package bench_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

const (
	webNames, webAddresses = 20_000, 1000
	// healthyShare of a list's healthy URLs must be ok for its time to end.
	healthyShare = 0.95
	defaultRate  = 2
)

// web is a stand-in for the real one: many small sites that share addresses, answer
// after 30 to 100 ms, and are found through a name server.
type web struct {
	*origin.Web
	b   *testing.B
	dns *origin.DNS
}

// startWeb serves healthy sites, unless trouble changes a reply.
func startWeb(b *testing.B, resolve func(string) origin.Answer, trouble func(origin.Visit, *origin.Reply)) web {
	site := func(v origin.Visit) origin.Reply {
		reply := origin.Reply{Delay: 30*time.Millisecond + rand.N(70*time.Millisecond)}
		if trouble != nil {
			trouble(v, &reply)
		}
		return reply
	}
	return web{origin.StartWeb(b, webAddresses, site), b, origin.StartDNS(b, resolve)}
}

// sites returns the pages of that many names: one to three each, and twenty for
// one name in two hundred.
func (w web) sites(names int) (urls []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range names {
		pages := 1 + random.IntN(3)
		if i%200 == 199 {
			pages = 20
		}
		urls = append(urls, origin.List(w.Base(fmt.Sprint("site", i), i%webAddresses), pages)...)
	}
	return urls
}

func shuffled(lists ...[]string) []string {
	urls := slices.Concat(lists...)
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(urls), func(i, j int) { urls[i], urls[j] = urls[j], urls[i] })
	return urls
}

// fetch prepares a run at the default settings.
func (w web) fetch(lines []string, flags ...string) *watched {
	list := writeList(w.b, len(lines), func(i int) string { return lines[i] })
	return prepare(w.b, append(flags, list, "--dns", w.dns.Addr)...)
}

// checkRobots reports how often robots.txt was fetched for each origin; the target is 1.1.
func (w web) checkRobots() {
	fetches, origins := 0, map[string]bool{}
	for _, v := range w.Visits() {
		origins[v.Name] = true
		if v.ForRobots() {
			fetches++
		}
	}
	each := float64(fetches) / float64(len(origins))
	w.b.ReportMetric(each, "robots/origin")
	if each > 1.1 {
		w.b.Errorf("robots.txt was fetched %.2f times for each origin", each)
	}
}

// times returns when the site of that label was visited.
func (w web) times(label string) (times []time.Time) {
	for _, v := range w.Visits() {
		if strings.HasPrefix(v.Name, label+"-") {
			times = append(times, v.Time)
		}
	}
	return times
}

// rateOf is the mean number of visits a second.
func rateOf(times []time.Time) float64 {
	if len(times) < 2 {
		return 0
	}
	return float64(len(times)-1) / times[len(times)-1].Sub(times[0]).Seconds()
}

// within returns the fewest and the most visits in any stretch of that length that
// begins at one of them and ends before end.
func within(times []time.Time, stretch time.Duration, end time.Time) (fewest, most int) {
	fewest = len(times)
	for i, from := range times {
		if to := from.Add(stretch); to.Before(end) {
			next, _ := slices.BinarySearchFunc(times, to, time.Time.Compare)
			fewest, most = min(fewest, next-i), max(most, next-i)
		}
	}
	return fewest, most
}

// control is the time of the list without any trouble.
func control(b *testing.B) time.Duration {
	w := startWeb(b, origin.Resolve, nil)
	urls := shuffled(w.sites(webNames))
	took := w.fetch(urls).timeFor(healthyShare, urls, 5*time.Minute)
	b.ReportMetric(took.Seconds(), "s-control")
	return took
}

// compare reports a time over its control's, and fails if that is over the target.
func compare(b *testing.B, took, control time.Duration, target float64) {
	ratio := took.Seconds() / control.Seconds()
	b.ReportMetric(ratio, "x-control")
	if ratio > target {
		b.Errorf("it took %.2f times as long as the control, and the target is %g", ratio, target)
	}
}

// wantOK reports the share of results that are ok, and fails if it is under the target.
func wantOK(run *watched, urls int, target float64) {
	share := float64(run.outcomes()["ok"]) / float64(urls)
	run.b.ReportMetric(100*share, "%-ok")
	if share < target {
		run.b.Errorf("the outcomes of %d URLs: %v", urls, run.outcomes())
	}
	run.b.ReportMetric(time.Since(run.began).Seconds(), "s")
}
