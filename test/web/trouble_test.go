package web_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// startWeb returns sites, and the flags that find them.
func startWeb(t *testing.T, addresses int, site func(origin.Visit) origin.Reply) (*origin.Web, []string) {
	t.Helper()
	return origin.StartWeb(t, addresses, site), []string{"--dns", origin.StartDNS(t, origin.Resolve).Addr}
}

func TestHostThatIsAwayForAWhileLosesNoURL(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, origin.Pages(time.Millisecond)), harness.New(t)
	cable := origin.StartCable(t, farm.URLs[0])
	urls := origin.List(cable.URL, 2000)

	p := user.Start(fetch(user.WriteList("urls.txt", urls), "--retries", "1")...)
	p.Await("the first pages", func() bool { return len(farm.Requests()) > 100 })
	cable.Cut()
	p.Await("the wait to show", func() bool { return strings.Contains(user.Run("report", "out").Stdout, "down since") })
	cable.Mend()
	p.Wait().Expect(0)

	if outcomes := countOutcomes(user.Output("out").OneEach(urls)); outcomes["ok"] != len(urls) {
		t.Errorf("got %v", outcomes)
	}
}

func TestWaitForAHostSurvivesAKill(t *testing.T) {
	t.Parallel()
	urls, user := origin.List(refusing(t, otherHost), 50), harness.New(t)
	command := fetch(user.WriteList("urls.txt", urls))
	// awaitWait returns the wait in a status that was written after a time.
	awaitWait := func(p *harness.Process, after time.Time) (since, until time.Time) {
		p.Await("the wait to show", func() bool {
			var report struct {
				Pending struct {
					UpdatedAt time.Time `json:"updated_at"`
					Hosts     []struct {
						Since time.Time `json:"down_since"`
						Until time.Time `json:"waiting_until"`
					}
				}
			}
			if json.Unmarshal([]byte(user.Run("report", "out", "--json").Stdout), &report) == nil && len(report.Pending.Hosts) == 1 {
				since, until = report.Pending.Hosts[0].Since, report.Pending.Hosts[0].Until
			}
			return !since.IsZero() && report.Pending.UpdatedAt.After(after)
		})
		return since, until
	}

	first := user.Start(command...)
	since, until := awaitWait(first, time.Time{})
	first.Signal(os.Kill)
	first.Wait()
	second := user.Start(command...)
	stillSince, stillUntil := awaitWait(second, time.Now().Add(3*time.Second)) // it has probed again by then
	second.Await("a line of progress", func() bool { return strings.Contains(second.Stderr(), "1 host down") })
	second.Signal(os.Interrupt)
	second.Wait()

	if until.Sub(since) != time.Minute || !stillSince.Equal(since) || !stillUntil.Equal(until) || user.Output("out").Count() != 0 {
		t.Errorf("the wait from %s until %s became one from %s until %s", since, until, stillSince, stillUntil)
	}
}

func TestBadFirstPagesDoNotTakeTheGoodOnesDown(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"with robots.txt": nil, "without": {"--ignore-robots"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			web, dns := startWeb(t, 1, func(v origin.Visit) origin.Reply { return origin.Reply{Reset: strings.HasPrefix(v.Path, "/bad")} })
			bad, good := origin.List(web.Base("site", 0)+"/bad", 10), origin.List(web.Base("site", 0), 500)

			results := download(harness.New(t), slices.Concat(bad, good), slices.Concat(dns, flags, []string{"--retries", "1", "--max-pause", "20s"})...)

			wantOutcome(t, results, "ok", good...)
			wantOutcome(t, results, "connect_error", bad...)
		})
	}
}

func TestUntriedURLsGoBeforeRetries(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{"/page0.txt": reply(500, "")})

	results := download(harness.New(t), farm.List(40), "--ignore-robots", "--rate", "20", "--retries", "1",
		"--flush-delay", "1m", "--flush-size", "40") // the host starts with all its URLs

	if paths := farm.Requests().Paths(); len(paths) != 41 || paths[40] != "/page0.txt" || results[farm.List(1)[0]].Attempts != 2 {
		t.Errorf("the origin was asked for %q", paths)
	}
}

func TestNamesShareTheLimitsOfTheirAddress(t *testing.T) {
	t.Parallel()
	const names = 160 // more than may wait in memory
	var inFlight gauge
	web, dns := startWeb(t, 1, func(origin.Visit) origin.Reply {
		inFlight.add(1)
		defer inFlight.add(-1)
		time.Sleep(100 * time.Millisecond)
		return origin.Reply{}
	})
	var urls []string
	for i := range names {
		urls = append(urls, web.Base(fmt.Sprint("site", i), 0)+"/a")
	}

	wantOutcome(t, download(harness.New(t), urls, append(dns, "--address-rate", "60", "--address-concurrency", "5")...), "ok", urls...)
	peak, visits := inFlight.peak(), web.Visits()
	if peak != 5 || len(visits) != 2*names {
		t.Errorf("the address had %d requests, %d at once", len(visits), peak)
	}

	began := time.Now()
	wantOutcome(t, download(harness.New(t), urls[:20], append(dns, "--address-rate", "10")...), "ok", urls[:20]...)
	for i, visit := range web.Visits()[len(visits):] {
		if after := visit.Time.Sub(began); after < time.Duration(i)*100*time.Millisecond {
			t.Fatalf("request %d came after only %s", i+1, after)
		}
	}
}

func TestURLsWaitForACDNInTheStateAndGoOnAtAHigherRate(t *testing.T) {
	t.Parallel()
	var cdn atomic.Pointer[string]
	web, dns := startWeb(t, 2, func(v origin.Visit) origin.Reply {
		if strings.HasPrefix(v.Path, "/moved") {
			return origin.Reply{Location: *cdn.Load() + "/file" + v.Name}
		}
		return origin.Reply{}
	})
	cdn.Store(new(web.Base("cdn", 1)))
	var moved, others []string
	for i := range 1500 { // more hosts than there are places
		base := web.Base(fmt.Sprint("site", i), 0)
		moved, others = append(moved, base+"/moved"), append(others, base+"/page")
	}
	user, urls := harness.New(t), slices.Concat(moved, others)
	command := fetch(append(dns, user.WriteList("urls.txt", urls), "--concurrency", "64", "--store", "none")...)

	p := user.Start(append(command, "--host-rate", name(origin.Name("cdn", 1))+"=0.2")...)
	p.Await("the other URLs", func() bool { return user.Output("out").Count() >= len(others) })
	p.Signal(os.Interrupt)
	p.Wait().Expect(130)
	user.Run(command...).Expect(0)

	wantOutcome(t, user.Output("out").OneEach(urls), "ok", urls...)
	// Only those that were waiting in memory are asked for again.
	if asked := len(slices.DeleteFunc(web.Visits(), func(v origin.Visit) bool { return v.Path != "/moved" })); asked > len(moved)+100 {
		t.Errorf("%d redirects were asked for, by %d URLs", asked, len(moved))
	}
}

func TestSilentHostsCountOnlyAgainstAConcurrencyThatWasGiven(t *testing.T) {
	t.Parallel()
	const silent = 600
	for flags, want := range map[string]int{"": silent, "--concurrency 512": 512} {
		web, dns := startWeb(t, 30, func(origin.Visit) origin.Reply { return origin.Reply{Silence: true} })
		var urls []string
		for i := range silent {
			urls = append(urls, web.Base(fmt.Sprint("site", i), i%30)+"/a")
		}
		user := harness.New(t)
		p := user.Start(fetch(slices.Concat(dns, strings.Fields(flags), []string{user.WriteList("urls.txt", urls)})...)...)
		// The first line comes long after a request has stalled, and long before it times out.
		p.Await("the requests", func() bool { return len(web.Visits()) >= want && strings.Contains(p.Stderr(), " done") })
		// Downloads are cancelled one by one, so a few more may begin as others end.
		inFlight := len(web.Visits())
		p.Signal(os.Interrupt)
		p.Wait()
		if inFlight != want || strings.Count(p.Stderr(), " done") > 4 {
			t.Errorf("with %q, %d requests were in flight:\n%s", flags, inFlight, p.Stderr())
		}
	}
}
