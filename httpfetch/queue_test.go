package httpfetch

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
)

// These answers are no HTTP, or fall silent after a little or much of a body.
const hangUp, silence, littleBody, muchBody = "hang up", "silence", "little body", "much body"

// memoryWeb stands in for the hosts 192.0.2.N, since a fake clock rules out sockets.
type memoryWeb struct {
	t       *testing.T
	began   time.Time
	fetcher *Fetcher
	// refuses says whether a connection is refused. answer gives a status and headers.
	refuses func(address string) bool
	answer  func(*http.Request) string

	mu       sync.Mutex
	requests []string
}

func newMemoryWeb(t *testing.T, answer func(*http.Request) string) *memoryWeb {
	w := &memoryWeb{t: t, began: time.Now(), answer: answer, refuses: func(string) bool { return false }}
	w.restart()
	return w
}

// restart forgets all that is in memory.
func (w *memoryWeb) restart() {
	f, err := newFetcher(Config{AllowPrivate: true, Retries: 3}, NewPacer(Limits{Rate: 2, HostConcurrency: 2}), w.dial)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = f.Close() })
	w.fetcher = f
}

func (w *memoryWeb) age() time.Duration { return time.Since(w.began) }

func (w *memoryWeb) dial(_ context.Context, _, address string) (net.Conn, error) {
	if w.refuses(address) {
		return nil, syscall.ECONNREFUSED
	}
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		requests := bufio.NewReader(far)
		req, err := http.ReadRequest(requests)
		if err != nil {
			return
		}
		w.mu.Lock()
		w.requests = append(w.requests, strings.TrimPrefix(req.Host, "192.0.2.")+req.RequestURI)
		w.mu.Unlock()
		switch answer := w.answer(req); answer {
		case hangUp:
		case littleBody, muchBody:
			size := map[string]int{littleBody: 1 << 10, muchBody: 1 << 16}[answer]
			fmt.Fprintf(far, "HTTP/1.1 200\r\nContent-Length: %d\r\n\r\n%s", 2*size, make([]byte, size))
			fallthrough
		case silence:
			_, _ = requests.ReadByte()
		default:
			fmt.Fprintf(far, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", answer)
		}
	}()
	return near, nil
}

func (w *memoryWeb) count(prefix string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.requests {
		if strings.HasPrefix(request, prefix) {
			n++
		}
	}
	return n
}

// queued is a URL in a queue that keeps what a runtime would.
type queued struct {
	web *memoryWeb
	core.Request
}

func (w *memoryWeb) queue(url string, backlog int) *queued {
	return &queued{w, core.Request{URL: "http://192.0.2." + url, Queue: &core.Queue{Backlog: backlog, MaxPause: time.Hour}}}
}

func (q *queued) step() core.Result {
	result, err := q.web.fetcher.ProcessURL(q.web.t.Context(), q.Request, &robots.Body{})
	if err != nil {
		q.web.t.Error(err)
	}
	if d := result.Deferral; d != nil {
		if q.Attempts = result.Attempts; q.Queue != nil {
			q.Queue.Resume, q.Queue.Answered, q.Queue.Outage = d.Resume, d.Answered, d.Outage
		}
	}
	return result
}

func (q *queued) finish() core.Result {
	for range 1000 {
		result := q.step()
		if result.Outcome != "" || result.Deferral == nil {
			return result
		}
		time.Sleep(time.Until(result.Deferral.Until))
	}
	q.web.t.Errorf("%s never ends", q.URL)
	return core.Result{}
}

func always(answer string) func(*http.Request) string {
	return func(*http.Request) string { return answer }
}

// pages has no robots.txt.
func pages(answer func(*http.Request) string) func(*http.Request) string {
	return func(r *http.Request) string {
		if r.URL.Path == robots.Path {
			return "404"
		}
		return answer(r)
	}
}

func TestOnlyTheEndOfPatienceMakesAResult(t *testing.T) {
	for name, c := range map[string]struct {
		answer      func(*http.Request) string
		backlog     int
		outcome     core.Outcome
		attempts    int
		least, most time.Duration
	}{
		"hangs up":                  {always(hangUp), 10_000, core.ConnectError, 4, time.Minute, 61 * time.Second},
		"is silent":                 {always(silence), 10_000, core.Timeout, 2, time.Minute, 71 * time.Second},
		"has a broken robots.txt":   {always("500"), 10_000, core.RobotsUnreachable, 4, time.Minute, 61 * time.Second},
		"puts its robots.txt off":   {always("503\r\nRetry-After: 1"), 1, core.RobotsUnreachable, 4, time.Minute, 65 * time.Second},
		"has answered":              {pages(always(hangUp)), 1, core.ConnectError, 4, time.Minute, 62 * time.Second},
		"has a backlog of 10 min":   {pages(always(hangUp)), 1200, core.ConnectError, 4, 10 * time.Minute, 602 * time.Second},
		"has a backlog of a day":    {pages(always(hangUp)), 172_800, core.ConnectError, 4, time.Hour, 3602 * time.Second},
		"answers with a page's 500": {pages(always("500")), 1200, core.HTTPError, 4, 4 * time.Second, 6 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newMemoryWeb(t, c.answer)
			got := w.queue("1/a", c.backlog).finish()
			if got.Outcome != c.outcome || got.Attempts != c.attempts || w.age() < c.least || w.age() > c.most {
				t.Errorf("a host that %s gave %+v after %s", name, got, w.age())
			}
		})
	}
}

func TestTroubleThatPassesIsNoResult(t *testing.T) {
	for _, trouble := range []string{"refused", hangUp, silence, "502", "429"} {
		synctest.Test(t, func(t *testing.T) {
			var w *memoryWeb
			w = newMemoryWeb(t, func(*http.Request) string {
				if w.age() < 25*time.Second {
					return trouble
				}
				return "200"
			})
			w.refuses = func(string) bool { return trouble == "refused" && w.age() < 25*time.Second }
			if got := w.queue("1/a", 1).finish(); got.Outcome != core.OK || got.Attempts > 4 {
				t.Errorf("after %s: %+v", trouble, got)
			}
		})
	}
}

func TestAnOutageLeavesAURLItsRetries(t *testing.T) {
	for errors, want := range map[int64]core.Outcome{2: core.OK, 3: core.HTTPError} {
		synctest.Test(t, func(t *testing.T) {
			var asked atomic.Int64
			w := newMemoryWeb(t, pages(func(*http.Request) string {
				if asked.Add(1) <= errors {
					return "500"
				}
				return "200"
			}))
			w.refuses = func(string) bool { return w.age() < 20*time.Second }
			if got := w.queue("1/a", 1).finish(); got.Outcome != want {
				t.Errorf("after an outage and %d errors: %+v", errors, got)
			}
		})
	}
}

func TestWithoutRetriesAURLIsRequestedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(always(hangUp)))
		w.fetcher.config.Retries = 0
		if got := w.queue("1/a", 1).finish(); got.Outcome != core.ConnectError || got.Attempts != 1 || w.count("1/a") != 1 {
			t.Errorf("got %+v after %v", got, w.requests)
		}
	})
}

func TestTheWaitForAHostGoesOnAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(always(hangUp)))
		first := w.queue("1/a", 1200)
		for w.age() < 4*time.Minute {
			time.Sleep(time.Until(first.step().Deferral.Until))
		}
		w.restart()
		w.refuses = func(string) bool { return true }
		untried := w.queue("1/b", 1200)
		untried.Queue.Answered, untried.Queue.Outage = first.Queue.Answered, first.Queue.Outage

		if got := untried.finish(); got.Outcome != core.ConnectError || w.age().Round(5*time.Second) != 10*time.Minute {
			t.Errorf("got %+v after %s", got, w.age())
		}
		if tried, other := first.step(), w.queue("1/c", 1).step(); tried.Outcome != core.ConnectError || other.Outcome != core.HostDown || other.Attempts != 0 {
			t.Errorf("a URL that was tried got %+v, and another %+v", tried, other)
		}
	})
}

func TestAPageIsBlamedOnceItsHostHasAnsweredAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(func(r *http.Request) string { return map[string]string{"/bad": hangUp, "/good": "200"}[r.URL.Path] }))
		bad := w.queue("1/bad", 1000)
		first, good := bad.step(), w.queue("1/good", 1000).finish()
		if got := bad.finish(); first.Deferral.Cause != core.Retry || good.Outcome != core.OK || got.Attempts != 4 || w.age() > 7*time.Second {
			t.Errorf("got %+v, %+v and then %+v after %s", first, good, got, w.age())
		}
	})
}

// throughACDN downloads a URL of each of 100 hosts at once.
func throughACDN(t *testing.T, answer func(w *memoryWeb, r *http.Request, cdn bool) string) *memoryWeb {
	var w *memoryWeb
	w = newMemoryWeb(t, func(r *http.Request) string { return answer(w, r, r.Host == "192.0.2.200") })
	var all sync.WaitGroup
	for i := range 100 {
		all.Go(func() {
			if got := w.queue(fmt.Sprint(i, "/a"), 1).finish(); got.Outcome != core.OK || got.Attempts != 1 || got.FinalURL == "" {
				t.Errorf("got %+v", got)
			}
		})
	}
	all.Wait()
	return w
}

const toCDN = "302\r\nLocation: http://192.0.2.200"

func TestAURLWaitsForACDNWithTheHopThatItHasReached(t *testing.T) {
	for _, cookie := range []string{"", "\r\nSet-Cookie: secret=1"} {
		synctest.Test(t, func(t *testing.T) {
			// Even robots.txt is redirected.
			w := throughACDN(t, func(_ *memoryWeb, r *http.Request, cdn bool) string {
				if cdn {
					return "200"
				}
				return toCDN + r.URL.Path + cookie
			})
			if atCDN := w.count("200/"); len(w.requests)-atCDN != 200 || atCDN > 100+16 || w.age() > time.Duration(atCDN)*550*time.Millisecond {
				t.Errorf("%d requests, %d of them at the CDN, took %s", len(w.requests), atCDN, w.age())
			}
		})
	}
}

func TestADeadTargetIsWaitedForOnceHoweverManyLeadToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(always(toCDN+"/file")))
		w.refuses = func(address string) bool { return strings.HasPrefix(address, "192.0.2.200") }
		var all sync.WaitGroup
		for i := range 1500 {
			all.Go(func() {
				if got := w.queue(fmt.Sprint(i%150, "/", i), 1).finish(); got.Outcome != core.ConnectError && got.Outcome != core.HostDown {
					t.Errorf("got %+v", got)
				}
			})
		}
		all.Wait()
		if w.age() > 135*time.Second {
			t.Errorf("it took %s", w.age())
		}
	})
}

func TestAStoredHopThatHasExpiredIsAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := throughACDN(t, func(w *memoryWeb, r *http.Request, cdn bool) string {
			signed, _ := time.ParseDuration(r.URL.RawQuery)
			switch {
			case r.URL.Path == robots.Path:
				return "404"
			case !cdn:
				return toCDN + "/file?" + w.age().String()
			case w.age()-signed > 20*time.Second:
				return "403"
			}
			return "200"
		})
		if again := w.count("200/file") - 100; again == 0 || again > 100 {
			t.Errorf("%d hops had expired", again)
		}
	})
}

// A wait must not change a result, however many URLs crowd a target.
func TestAChainThatWaitedEndsAsOneThatDidNot(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(r *http.Request) string
		want   string
		// most bounds the requests for the URLs as given.
		most int
	}{
		"a cookie is wanted two hops later": {pages(func(r *http.Request) string {
			switch {
			case r.URL.Path == "/a":
				return toCDN + "/login?" + r.Host + "\r\nSet-Cookie: s=1"
			case r.URL.Path == "/login":
				return "302\r\nLocation: http://" + r.URL.RawQuery + "/back"
			case r.URL.Path == "/back" && r.Header.Get("Cookie") == "":
				return "302\r\nLocation: /no-cookie"
			}
			return "200"
		}), "ok 200 /back", 200},
		"the file is gone": {pages(func(r *http.Request) string {
			return map[string]string{"/a": toCDN + "/gone", "/gone": "410"}[r.URL.Path]
		}), "http_error 410 /gone", 100},
		"robots.txt leads to no web server": {func(r *http.Request) string {
			return map[string]string{robots.Path: toCDN + "/junk", "/junk": "junk", "/a": "302\r\nLocation: /b", "/b": "200"}[r.URL.Path]
		}, "ok 200 /b", 100},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked atomic.Int64
			w := newMemoryWeb(t, func(r *http.Request) string {
				if r.URL.Path == "/a" {
					asked.Add(1)
				}
				return c.answer(r)
			})
			var all sync.WaitGroup
			for i := range 100 {
				all.Go(func() {
					if r := w.queue(fmt.Sprint(i, "/a"), 1).finish(); fmt.Sprintf("%s %d /%s", r.Outcome, r.Status, path.Base(r.FinalURL)) != c.want {
						t.Errorf("%s: got %+v", name, r)
					}
				})
			}
			all.Wait()
			if int(asked.Load()) > c.most {
				t.Errorf("%s: 100 URLs were asked for %d times", name, asked.Load())
			}
		})
	}
}

func TestAChainBeginsAgainOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(func(r *http.Request) string { return map[string]string{"/a": toCDN + "/x", "/x": "403"}[r.URL.Path] }))
		w.fetcher.pacer.SetCrawlDelay("192.0.2.200", 90*time.Second)
		if got := w.queue("1/a", 1).finish(); got.Status != http.StatusForbidden || w.count("200/x") != 2 {
			t.Errorf("got %+v after %v", got, w.requests)
		}
	})
}

func TestANoteHoldsNoCookieAndIsOnlyForItsURL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(func(r *http.Request) string {
			switch r.URL.Path {
			case "/away":
				return toCDN + "/busy\r\nSet-Cookie: secret=1"
			case "/near":
				return "302\r\nLocation: /busy\r\nSet-Cookie: secret=1"
			case "/busy":
				return "429\r\nRetry-After: 9"
			}
			return "200"
		}))
		away, near := w.queue("1/away", 1), w.queue("2/near", 1)
		away.step()
		near.step()
		if note := away.Queue.Resume; !strings.Contains(note, "200/busy") || strings.Contains(note, "secret") || near.Queue.Resume != "" {
			t.Errorf("the notes are %q and %q", note, near.Queue.Resume)
		}
		away.URL += "-not"
		if away.step().Outcome != core.OK {
			t.Error("another URL followed the note")
		}
	})
}

func TestSilentServersLeaveTheirSlotsToOthers(t *testing.T) {
	for _, c := range []struct {
		answer  string
		stalled int
		want    time.Duration
	}{{silence, 0, 30 * time.Second}, {silence, 8, time.Second}, {littleBody, 8, 5 * time.Second}, {muchBody, 8, 30 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			w := newMemoryWeb(t, func(r *http.Request) string {
				return map[string]string{"192.0.2.1": c.answer, "192.0.2.2": "200"}[r.Host]
			})
			w.fetcher.pacer.SetLimits(pace.Limits{Concurrency: 1, MaxStalled: c.stalled})
			var silent sync.WaitGroup
			silent.Go(func() { w.queue("1/a", 1).step() })
			synctest.Wait()
			if got := w.queue("2/a", 1).step(); got.Outcome != core.OK || w.age().Round(time.Second) != c.want {
				t.Errorf("beside %s, with room for %d stalled requests: %+v after %s", c.answer, c.stalled, got, w.age())
			}
			silent.Wait()
		})
	}
}

// slowSink takes an hour over each write.
type slowSink struct{ robots.Body }

func (s *slowSink) Write(p []byte) (int, error) {
	time.Sleep(time.Hour)
	return s.Body.Write(p)
}

func TestAWaitForTheSinkIsNotTheAttemptsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, func(req *http.Request) string {
			if req.URL.Path == "/robots.txt" {
				return "404"
			}
			return "200\r\nContent-Length: 4\r\n\r\nbody"
		})
		result, err := w.fetcher.ProcessURL(t.Context(), core.Request{URL: "http://192.0.2.1/a"}, &slowSink{})
		if err != nil || result.Outcome != core.OK || result.Attempts != 1 || result.Duration > time.Second {
			t.Errorf("result %+v, error %v", result, err)
		}
	})
}
