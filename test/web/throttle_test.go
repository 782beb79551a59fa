package web_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func retryAfter(value string) http.HandlerFunc {
	return reply(http.StatusTooManyRequests, "slow down", "Retry-After", value)
}

// wantPause requires that no request followed the first within pause.
func wantPause(t *testing.T, log origin.Log, pause time.Duration) {
	t.Helper()
	if len(log) < 2 {
		t.Fatalf("the origin was asked only for %q", log.Paths())
	}
	wantSpaced(t, log[:2], log[0].Time, pause)
}

func TestRetryAfterPausesTheWholeHost(t *testing.T) {
	t.Parallel()
	const pause = 2 * time.Second
	date := func(layout string) func() string {
		// A date has whole seconds, and so may lose almost one.
		return func() string { return time.Now().Add(pause + time.Second).UTC().Format(layout) }
	}
	for name, c := range map[string]struct {
		status int
		value  func() string
	}{
		"429 with seconds":  {429, func() string { return "2" }},
		"503 with seconds":  {503, func() string { return "2" }},
		"429 with RFC 1123": {429, date(http.TimeFormat)},
		"503 with RFC 850":  {503, date("Monday, 02-Jan-06 15:04:05 GMT")},
		"429 with asctime":  {429, date(time.ANSIC)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refuse := func(w http.ResponseWriter, r *http.Request) { reply(c.status, "", "Retry-After", c.value())(w, r) }
			site := atFirst(1, http.HandlerFunc(refuse), routes{})
			onePort, anotherPort := origin.Start(t, 1, site), origin.Start(t, 1, site)
			urls := slices.Concat(onePort.List(3), anotherPort.List(3))

			results := download(harness.New(t), urls, "--ignore-robots", "--host-concurrency", "1")

			wantOutcome(t, results, "ok", urls...)
			log := slices.Concat(onePort.Requests(), anotherPort.Requests())
			slices.SortFunc(log, func(a, b origin.Request) int { return a.Time.Compare(b.Time) })
			wantPause(t, log, pause)
			for url, requests := range log.CountByURL() {
				if results[url].Attempts != requests || len(log) != len(urls)+1 {
					t.Errorf("got %+v after %d of %d requests", results[url], requests, len(log))
				}
			}
		})
	}
}

func TestPauseOutlastsARestartAndHoldsNoOtherHost(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			touchy := origin.Start(t, 1, retryAfter("3000"))
			other := origin.StartOn(t, otherHost, routes{})
			user := harness.New(t)
			out, command := user.Output("out"), fetch("--ignore-robots", "--concurrency", "1", "-")
			urls := other.List(6)
			// Each result takes a commit of its own, so the pause is on disk after a few.
			fetchOneByOne := func(p *harness.Process, urls []string) {
				for _, url := range urls {
					p.Send(url + "\n")
					p.Await("the result of "+url, func() bool { return out.Count() > 0 && strings.Contains(out.Read("results.jsonl"), url) })
				}
			}

			first := user.Start(command...)
			first.Send(strings.Join(touchy.List(5), "\n") + "\n")
			first.Await("the refusal", func() bool { return len(touchy.Requests()) > 0 })
			fetchOneByOne(first, urls[:3])
			first.Signal(signal)
			first.Wait()

			second := user.Start(command...)
			second.Send(touchy.URLs[0] + "/new\n")
			// A kill may come between the last line and its commit, so the input is given again.
			fetchOneByOne(second, urls)
			second.Await("the other host's results", func() bool { return out.Count() >= len(urls) })
			second.Signal(os.Interrupt)
			second.Wait()

			out.AllOK(urls, origin.Body)
			if log := touchy.Requests(); len(log) != 1 {
				t.Errorf("the paused host was asked for %q", log.Paths())
			}
		})
	}
}

func TestUselessRetryAfterFallsBackToBackOff(t *testing.T) {
	t.Parallel()
	const wait = 100 * time.Millisecond
	for _, value := range []string{"", "soon", "0", "-5", "Sun, 06 Nov 1994 08:49:37 GMT"} {
		t.Run(value, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, atFirst(1, retryAfter(value), text("page")))
			c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, RetryWait: wait})

			c.get(farm.URLs[0]).want(core.OK).after(2).with("page")
			wantPause(t, farm.Requests(), wait)
		})
	}
}

func TestRetryAfterPastMaxPauseIsThrottled(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"120", "99999999999999999999999", "Fri, 31 Dec 9999 23:59:59 GMT"} {
		t.Run(value, func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, retryAfter(value))
			urls := farm.List(200)

			results := download(harness.New(t), urls, "--ignore-robots", "--host-concurrency", "1", "--max-pause", "1m")

			wantOutcome(t, results, "throttled", urls...)
			if log := farm.Requests(); len(log) != 1 {
				t.Errorf("the origin was asked for %q", log.Paths())
			}
		})
	}
}

func TestHostThatRefusesForEverEnds(t *testing.T) {
	t.Parallel()
	t.Run("by its attempts", func(t *testing.T) {
		t.Parallel()
		farm := origin.Start(t, 1, retryAfter("1"))
		urls := farm.List(1)

		r := download(harness.New(t), urls, "--ignore-robots", "--retries", "2")[urls[0]]

		log := farm.Requests()
		if r.Outcome != "http_error" || r.Status != 429 || r.Attempts != 3 || len(log) != 3 {
			t.Errorf("got %+v after %d requests", r, len(log))
		}
		wantSpaced(t, log, log[0].Time, time.Second)
	})
	for _, retries := range []string{"0", "3"} {
		t.Run("by its pauses with "+retries+" retries", func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, retryAfter("1"))

			outcomes := countOutcomes(download(harness.New(t), farm.List(500),
				"--ignore-robots", "--host-concurrency", "1", "--max-pause", "2500ms", "--retries", retries))

			log := farm.Requests()
			if len(log) > 20 || outcomes["throttled"]+outcomes["http_error"] != 500 {
				t.Errorf("got %v after %d requests", outcomes, len(log))
			}
			wantSpaced(t, log, log[0].Time, time.Second)
		})
	}
	t.Run("without the header", func(t *testing.T) {
		t.Parallel()
		farm := origin.Start(t, 1, reply(http.StatusTooManyRequests, ""))

		outcomes := countOutcomes(download(harness.New(t), farm.List(500), "--ignore-robots", "--max-pause", "2s"))

		if requests := len(farm.Requests()); requests > 100 || outcomes["throttled"]+outcomes["http_error"] != 500 {
			t.Errorf("got %v after %d requests", outcomes, requests)
		}
	})
}

func TestRefusalsSlowAHostDownAndItRecovers(t *testing.T) {
	t.Parallel()
	const refusals, slow = 4, 50 * time.Millisecond
	farm := origin.Start(t, 1, atFirst(refusals, reply(http.StatusTooManyRequests, ""), routes{}))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})
	for range refusals {
		c.get(farm.URLs[0]).want(core.HTTPError)
	}

	began := time.Now()
	for range 4 {
		c.get(farm.URLs[0]).want(core.OK)
	}
	wantSpaced(t, farm.Requests()[refusals:], began, slow)

	for _, url := range farm.List(200) {
		c.get(url).want(core.OK)
		if log := farm.Requests(); log[len(log)-1].Time.Sub(log[len(log)-3].Time) < slow {
			return
		}
	}
	t.Error("the host is still slowed down after 200 pages")
}

// A retry goes behind the untried URLs, so it must not be what reveals the throttling.
func TestA403ThatPassesAfterAPauseIsARefusal(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, atFirst(3, routes{}, atFirst(2, reply(http.StatusForbidden, ""),
		atFirst(2, routes{}, atFirst(2, reply(http.StatusForbidden, ""), routes{})))))

	outcomes := countOutcomes(download(harness.New(t), farm.List(10), "--ignore-robots", "--host-concurrency", "1"))

	log := farm.Requests()
	if outcomes["ok"] != 9 || outcomes["http_error"] != 1 || len(log) != 13 || log[4].URL != log[5].URL {
		t.Fatalf("got %v after %q", outcomes, log.Paths())
	}
	wantPause(t, log[4:], time.Second)
	wantPause(t, log[7:], 50*time.Millisecond)
}

func TestRetryAfterOnARedirectHoldsOnlyItsURL(t *testing.T) {
	t.Parallel()
	after := func(seconds string) http.Handler {
		return reply(http.StatusFound, "", "Location", "/after-"+seconds, "Retry-After", seconds)
	}
	farm := origin.Start(t, 1, routes{"/brief": after("1"), "/long": after("120")})
	brief, long := farm.URLs[0]+"/brief", farm.URLs[0]+"/long"

	results := download(harness.New(t), append([]string{long, brief}, farm.List(5)...), "--ignore-robots", "--max-pause", "1m")

	wantOutcome(t, results, "ok", append(farm.List(5), brief)...)
	wantOutcome(t, results, "throttled", long)
	wantPause(t, slices.DeleteFunc(farm.Requests(), func(r origin.Request) bool {
		return r.URL != brief && r.URL != results[brief].FinalURL
	}), time.Second)
}

func TestHostRateOverridesTheRate(t *testing.T) {
	t.Parallel()
	slow, fast := origin.Start(t, 1, routes{}), origin.StartOn(t, otherHost, routes{})
	// At the general rate, the fast host would take far longer than any test may.
	urls := slices.Concat(origin.List(withHost(slow.URLs[0], name("slow")), 5), fast.List(20))
	user, began := harness.New(t), time.Now()

	results := download(user, urls, "--dns", namesAt(t, firstHost).Addr, "--rate", "0.1",
		"--host-rate", strings.ToUpper(name("slow"))+".=2.5", "--host-rate", otherHost+"=0")

	wantOutcome(t, results, "ok", urls...)
	wantSpaced(t, slow.Requests(), began, 400*time.Millisecond)
}

func TestBadHostRateIsRefused(t *testing.T) {
	t.Parallel()
	farm, user := origin.Start(t, 1, routes{}), harness.New(t)
	for _, value := range []string{firstHost, firstHost + "=fast", firstHost + "=-1", "=2"} {
		user.Run(fetch("--host-rate", value, farm.URLs[0])...).Expect(2, "host-rate")
	}
	wantPaths(t, farm.Requests())
}
