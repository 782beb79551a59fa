package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestDeadHostCostsAFewAttempts(t *testing.T) {
	t.Parallel()
	const few = 40
	for name, flags := range map[string][]string{
		"with robots.txt":     nil,
		"without":             {"--ignore-robots", "--host-concurrency", "8"},
		"at the default rate": {"--ignore-robots", "--rate", "2", "--retries", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hangsUp, alive := origin.Start(t, 1, origin.Raw("")), origin.Start(t, 1, routes{})
			dead := slices.Concat(hangsUp.List(10_000), origin.List(refusing(t, otherHost), 1000))

			results := download(harness.New(t), slices.Concat(dead, alive.List(2)), append(flags, "--max-pause", "2s")...)

			wantOutcome(t, results, "ok", alive.List(2)...) // on another port of a dead host
			outcomes, requests := countOutcomes(results), len(hangsUp.Requests())
			if requests == 0 || requests > few || outcomes["connect_error"] > 2*few || outcomes["connect_error"]+outcomes["host_down"] != len(dead) {
				t.Errorf("got %v after %d requests", outcomes, requests)
			}
		})
	}
}

func TestHostThatAnswersIsNotDown(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, routes{"/hangs-up": origin.Raw(""), "/failing": reply(http.StatusInternalServerError, "")})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})

	for range 20 {
		c.get(farm.URLs[0] + "/failing").want(core.HTTPError)
	}
	for range 20 {
		c.get(farm.URLs[0] + "/hangs-up").want(core.ConnectError)
		c.get(farm.URLs[0] + "/a").want(core.OK)
	}

	if got := farm.Requests().CountByURL(); got[farm.URLs[0]+"/failing"] != 20 || got[farm.URLs[0]+"/a"] != 20 {
		t.Errorf("the origin was asked for %v", got)
	}
}

func TestSilentHostCostsAFewAttempts(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, origin.Pages(time.Hour))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, IdleTimeout: 100 * time.Millisecond})

	outcomes := map[core.Outcome]int{}
	for _, url := range farm.List(1000) {
		outcomes[c.get(url).Outcome]++
	}

	if requests := len(farm.Requests()); requests > 8 || outcomes[core.Timeout] != 8 || outcomes[core.HostDown] != 992 {
		t.Errorf("got %v after %d requests", outcomes, requests)
	}
}

// blamesOurNetwork tells the warning from the summary's advice to check the network.
func blamesOurNetwork(stderr string) bool {
	return regexp.MustCompile("network.*paus").MatchString(stderr)
}

func TestManyDeadHostsAreNotAnOutage(t *testing.T) {
	t.Parallel()
	for name, livePages := range map[string]int{"after a live one": 1, "alone": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alive, user := origin.StartOn(t, otherHost, routes{}), harness.New(t)
			out := user.Output("out")
			var dead []string
			for i := range 30 {
				dead = append(dead, refusing(t, fmt.Sprint("127.3.0.", i+1)))
			}

			p := user.Start(fetch("--retries", "1", "--max-pause", "2s", "-")...)
			p.Send(strings.Join(alive.List(livePages), "\n") + "\n")
			p.Await("the live host's result", func() bool { return out.Count() == livePages })
			p.Send(strings.Join(dead, "\n") + "\n")
			p.CloseStdin()
			exit := p.Wait().Expect(0)

			wantOutcome(t, out.OneEach(append(alive.List(livePages), dead...)), "connect_error", dead...)
			if livePages > 0 && blamesOurNetwork(exit.Stderr) {
				t.Errorf("our network was blamed:\n%s", exit.Stderr)
			}
		})
	}
}

func TestOutageOfOurNetworkIsWaitedOut(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 30, routes{}), harness.New(t)
	out := user.Output("out")
	var cables []*origin.Cable
	var before, during []string
	for i, base := range farm.URLs {
		cable := origin.StartCable(t, base)
		cables, during = append(cables, cable), append(during, origin.List(cable.URL, 10)...)
		if i < 10 {
			before = append(before, cable.URL+"/before")
		}
	}

	p := user.Start(fetch("--retries", "1", "-")...)
	p.Send(strings.Join(before, "\n") + "\n")
	p.Await("the first results", func() bool { return out.Count() == len(before) })
	for _, cable := range cables {
		cable.Cut()
	}
	p.Send(strings.Join(during, "\n") + "\n")
	p.CloseStdin()
	p.Await("a warning", func() bool { return blamesOurNetwork(p.Stderr()) })
	time.Sleep(2 * time.Second) // long enough for every URL to spend its attempts
	if burnt := out.Count() - len(before); burnt > 0 {
		t.Errorf("%d URLs got a result during the outage", burnt)
	}
	for _, cable := range cables {
		cable.Mend()
	}
	p.Wait().Expect(0)

	urls := slices.Concat(before, during)
	out.AllOK(urls, origin.Body)
	if requests := len(farm.Requests().Pages()); requests != len(urls) {
		t.Errorf("%d requests for %d URLs", requests, len(urls))
	}
}

func TestRunThatBeginsInAnOutageWaits(t *testing.T) {
	t.Parallel()
	var restored atomic.Bool
	names := origin.StartDNS(t, func(string) origin.Answer {
		return origin.Answer{Fail: !restored.Load(), IPv4: []string{firstHost}}
	})
	farm, user := origin.Start(t, 1, routes{}), harness.New(t)
	urls := onManyNames(farm.URLs[0], 100)

	p := user.Start(fetch("--dns", names.Addr, "--retries", "1", user.WriteList("urls.txt", urls))...)
	p.Await("a warning", func() bool { return blamesOurNetwork(p.Stderr()) })
	time.Sleep(2 * time.Second) // long enough for every URL to spend its attempts
	restored.Store(true)
	p.Wait().Expect(0)

	user.Output("out").AllOK(urls, origin.Body)
	if requests := len(farm.Requests().Pages()); requests != len(urls) {
		t.Errorf("%d requests for %d URLs", requests, len(urls))
	}
}
