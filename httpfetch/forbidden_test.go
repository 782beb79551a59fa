package httpfetch

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/pace"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
)

// refusingAbove gives a refusal while it has had more than limit requests in a window.
func refusingAbove(limit int, window time.Duration, refusal string) func(*http.Request) string {
	var (
		mu     sync.Mutex
		recent []time.Time
	)
	return func(*http.Request) string {
		mu.Lock()
		defer mu.Unlock()
		recent = slices.DeleteFunc(append(recent, time.Now()), func(at time.Time) bool { return time.Since(at) >= window })
		if len(recent) > limit {
			return refusal
		}
		return "200"
	}
}

// downloadAll begins 60 pages of one host in order, and counts their outcomes.
func (w *memoryWeb) downloadAll(queued bool) map[core.Outcome]int {
	var (
		all      sync.WaitGroup
		mu       sync.Mutex
		outcomes = map[core.Outcome]int{}
	)
	for i := range 60 {
		q := w.queue(fmt.Sprint("1/", i), 60-i)
		if !queued {
			q.Queue = nil
		}
		all.Go(func() {
			got := q.finish()
			mu.Lock()
			defer mu.Unlock()
			outcomes[got.Outcome]++
		})
		time.Sleep(time.Microsecond)
	}
	all.Wait()
	return outcomes
}

func TestAHostThatThrottlesWith403IsSlowed(t *testing.T) {
	for name, c := range map[string]struct {
		limit   int
		refusal string
		limits  pace.Limits
		// target is set if the host is that of redirects.
		target bool
	}{
		"above 8":         {8, "403", pace.Limits{Rate: 20, HostConcurrency: 2}, false},
		"above 1":         {1, "403", pace.Limits{Rate: 2, HostConcurrency: 2}, false},
		"with no rate":    {8, "403", pace.Limits{HostConcurrency: 16}, false},
		"with no limits":  {8, "403", pace.Limits{}, false},
		"with one slot":   {8, "403", pace.Limits{Rate: 20, Concurrency: 1}, false},
		"with a pause":    {8, "403\r\nRetry-After: 2", pace.Limits{Rate: 20, HostConcurrency: 2}, false},
		"after redirects": {8, "403", pace.Limits{Rate: 20, HostConcurrency: 2}, true},
	} {
		for _, queued := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				touchy := refusingAbove(c.limit, time.Second, c.refusal)
				w := newMemoryWeb(t, pages(func(r *http.Request) string {
					if c.target && r.Host == "192.0.2.1" {
						return toCDN + r.URL.Path
					}
					return touchy(r)
				}))
				w.fetcher.pacer.SetLimits(c.limits)
				if got := w.downloadAll(queued); got[core.OK] < 57 {
					t.Errorf("%s, queued %t: got %v after %s", name, queued, got, w.age())
				}
			})
		}
	}
}

func TestALimitOverSecondsIsNoticed(t *testing.T) {
	for _, window := range []time.Duration{3 * time.Second, 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w := newMemoryWeb(t, pages(refusingAbove(30, window, "403")))
			w.fetcher.pacer.SetLimits(pace.Limits{Rate: 20, HostConcurrency: 2})
			if got := w.downloadAll(true); got[core.OK] < 54 {
				t.Errorf("30 in %s: got %v after %s", window, got, w.age())
			}
		})
	}
}

func TestForbiddenPagesStayCheap(t *testing.T) {
	for name, c := range map[string]struct {
		forbids      func(page int) bool
		pages, extra int
		most         time.Duration
	}{
		"a few": {func(page int) bool { return slices.Contains([]int{5, 17, 18, 19, 31}, page) }, 5, 1, 5 * time.Second},
		"one":   {func(page int) bool { return page == 5 }, 1, 0, 3100 * time.Millisecond},
		"all":   {func(int) bool { return true }, 60, 1, 5 * time.Second},
		// Those that wait for a trial go on in any order, so how many are asked again varies: up to 21 in 3,000 runs.
		"a long run": {func(page int) bool { return 10 <= page && page < 50 }, 40, 30, 21 * time.Second},
	} {
		for _, queued := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				w := newMemoryWeb(t, func(r *http.Request) string {
					if page, err := strconv.Atoi(r.URL.Path[1:]); err != nil || c.forbids(page) {
						return "403" // for robots.txt too
					}
					return "200"
				})
				w.fetcher.pacer.SetLimits(pace.Limits{Rate: 20, HostConcurrency: 2})
				got := w.downloadAll(queued)
				if got[core.HTTPError] != c.pages || got[core.OK] != 60-c.pages || len(w.requests) > 61+c.extra || w.age() > c.most {
					t.Errorf("%s, queued %t: got %v after %d requests and %s", name, queued, got, len(w.requests), w.age())
				}
				if rate := w.fetcher.pacer.Rate("192.0.2.1"); rate != 20 {
					t.Errorf("%s, queued %t: the rate is left at %g", name, queued, rate)
				}
			})
		}
	}
}

func TestATrialThatIsCancelledHoldsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newMemoryWeb(t, pages(always("403")))
		w.queue("1/a", 3).step()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := w.fetcher.ProcessURL(ctx, w.queue("1/b", 2).Request, &robots.Body{}); err == nil {
			t.Error("the trial was not cut short")
		}
		if got := w.queue("1/c", 1).step(); got.Outcome != core.HTTPError {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAChainBeginsAgainAfterThePauseOfA403(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w *memoryWeb
		w = newMemoryWeb(t, pages(func(r *http.Request) string {
			switch {
			case r.URL.Path == "/a":
				return fmt.Sprint(toCDN, "/file?fresh=", w.age() > 5*time.Second)
			case r.URL.RawQuery == "fresh=true":
				return "200"
			}
			return "403\r\nRetry-After: 9"
		}))
		if got := w.queue("1/a", 1).finish(); got.Outcome != core.OK || got.Attempts != 2 {
			t.Errorf("got %+v after %v", got, w.requests)
		}
	})
}
