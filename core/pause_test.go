package core_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

// refuse has a host defer a running URL, and lets the core see it.
func (h *host) refuse(url, by string, pause time.Duration) {
	h.t.Helper()
	h.finish(url, h.deferral(by, pause))
	h.fireLast()
}

// expectPause checks the host's total pause, and how much of it is still ahead.
func (h *host) expectPause(total, ahead time.Duration) {
	h.t.Helper()
	if left := max(h.batch.NotBefore.Sub(h.now), 0); h.batch.Paused != total || left != ahead {
		h.t.Fatalf("paused %s with %s ahead, want %s with %s", h.batch.Paused, left, total, ahead)
	}
}

// expectWait checks that the live timer is that far off, and fires it.
func (h *host) expectWait(want time.Duration) {
	h.t.Helper()
	before := h.now
	h.fireLast()
	if got := h.now.Sub(before); got != want {
		h.t.Fatalf("waited %s, want %s", got, want)
	}
}

func (h *host) expectThrottled(url, by string, status, attempts int) {
	h.t.Helper()
	got := h.only(url)
	if got.Outcome != core.Throttled || got.Status != status || got.Attempts != attempts || !strings.Contains(got.Error, by) {
		h.t.Errorf("%s: got %+v, want throttled by %s with status %d after %d attempts", url, got, by, status, attempts)
	}
}

func TestOwnHostsPauseHoldsTheWholeBatch(t *testing.T) {
	h := newHost(t)
	h.download("a")
	h.refuse("a", ownHost, 20*time.Second)
	h.arrive("b")
	h.fire(time.Time{})
	h.expectPause(20*time.Second, 20*time.Second)
	if a := h.entry("a"); a.Attempts != 1 || a.Paused != 0 || len(h.downloads) != 0 {
		t.Errorf("entry %+v and %d downloads, want one attempt, no pause of its own, and none", a, len(h.downloads))
	}

	h.expectWait(20 * time.Second)
	if len(h.downloads) != 2 {
		t.Errorf("%d downloads after the pause, want 2", len(h.downloads))
	}
}

func TestOverlappingPausesCountOnce(t *testing.T) {
	h := newHost(t)
	h.download("a", "b", "c")
	h.refuse("a", ownHost, 20*time.Second)
	h.now = h.now.Add(5 * time.Second)
	h.refuse("b", ownHost, 20*time.Second)
	h.expectPause(25*time.Second, 20*time.Second)
	h.refuse("c", ownHost, time.Second)
	h.expectPause(25*time.Second, 20*time.Second)
}

func TestHostIsGivenUpJustPastMaxPause(t *testing.T) {
	h := newHost(t)
	h.download("a")
	h.refuse("a", ownHost, 40*time.Second)
	h.expectWait(40 * time.Second)
	h.now = h.now.Add(time.Hour) // time spent downloading is no pause
	h.refuse("a", ownHost, 20*time.Second)
	h.expectPause(time.Minute, 20*time.Second)
	h.expectWait(20 * time.Second)

	untried := []string{"b", "c", "d", "e"} // more than one window, and all in one firing
	for _, url := range untried {
		h.arrive(url)
	}
	h.refuse("a", ownHost, time.Nanosecond)
	h.expectThrottled("a", ownHost, 429, 1)
	for _, url := range untried {
		h.expectThrottled(url, ownHost, 0, 0)
	}
	if h.batch != (core.Batch{}) {
		t.Errorf("an idle host has state %+v", h.batch)
	}
}

func TestEndlessPauseDoesNotOverflow(t *testing.T) {
	for _, by := range []string{ownHost, otherHost} {
		h := newHost(t)
		h.download("a")
		h.refuse("a", by, time.Second)
		h.expectWait(time.Second)
		h.refuse("a", by, math.MaxInt64)
		h.expectThrottled("a", by, 429, 1)
	}
}

func TestRedirectTargetsPauseHoldsOnlyItsEntry(t *testing.T) {
	h := newHost(t)
	h.download("a")
	h.refuse("a", otherHost, 40*time.Second)
	h.expectPause(0, 0)

	h.arrive("b")
	h.expectWait(0)
	h.finish("b", core.Result{Outcome: core.OK, Status: 200})
	h.fireLast()
	if a := h.entry("a"); a.Paused != 40*time.Second || h.only("b").Outcome != core.OK {
		t.Fatalf("entry %+v and results %+v, want 40s of pause and b done", a, h.results)
	}

	h.expectWait(40 * time.Second)
	h.refuse("a", otherHost, 20*time.Second)
	h.expectWait(20 * time.Second)
	h.arrive("c")
	h.refuse("a", otherHost, time.Nanosecond)
	h.expectThrottled("a", otherHost, 429, 1)
	h.expectPause(0, 0)
	if _, stage := h.Collect(h.entry("c").ID); stage != core.Running {
		t.Error("giving up on the target stopped the host's other URL")
	}
}

func TestOnlyAServedRequestForgivesEarlierPauses(t *testing.T) {
	for _, c := range []struct {
		result core.Result
		want   time.Duration
	}{
		{core.Result{Outcome: core.OK}, 0},
		{core.Result{Outcome: core.HTTPError, Status: 404}, 0},
		{core.Result{Outcome: core.HTTPError, Status: 429}, 40 * time.Second},
		{core.Result{Outcome: core.HTTPError, Status: 503}, 40 * time.Second},
		{core.Result{Outcome: core.Timeout}, 40 * time.Second},
	} {
		h := newHost(t)
		h.download("a")
		h.refuse("a", ownHost, 40*time.Second)
		h.arrive("b")
		h.expectWait(40 * time.Second)
		h.finish("a", c.result)
		h.fireLast()
		if h.batch.Paused != c.want {
			t.Errorf("after %s %d: paused %s, want %s", c.result.Outcome, c.result.Status, h.batch.Paused, c.want)
		}
	}
}

func TestSuccessBesideARefusalKeepsThatPause(t *testing.T) {
	for _, order := range [][]string{{"served", "refused"}, {"refused", "served"}} {
		h := newHost(t)
		h.download(order...)
		h.finishRunning(h.deferral(ownHost, 10*time.Second))
		h.fireLast()
		h.expectWait(10 * time.Second)

		h.finish("served", core.Result{Outcome: core.OK})
		h.refuse("refused", ownHost, 30*time.Second)
		h.expectPause(30*time.Second, 30*time.Second)
		h.expectWait(30 * time.Second)
	}
}

func TestSuccessDuringAPauseKeepsWhatIsLeftOfIt(t *testing.T) {
	h := newHost(t)
	h.download("a", "b")
	h.refuse("a", ownHost, 30*time.Second)
	h.now = h.now.Add(10 * time.Second)
	h.finish("b", core.Result{Outcome: core.OK})
	h.fireLast()
	h.expectPause(20*time.Second, 20*time.Second)
}

func TestSuccessDoesNotMakeAnOverlongPauseWorthWaitingFor(t *testing.T) {
	h := newHost(t)
	h.download("a", "b")
	h.refuse("a", ownHost, time.Hour)
	h.arrive("c")
	h.finish("b", core.Result{Outcome: core.OK})
	h.expectWait(0)
	h.expectThrottled("c", ownHost, 0, 0)
	if got := h.only("b"); got.Outcome != core.OK {
		t.Errorf("the download that was running ended as %+v", got)
	}
}

func TestALastAttemptEndsItsURLAndStillPausesTheHost(t *testing.T) {
	h := newHost(t)
	h.download("1", "2", "3", "4")
	last := h.deferral(ownHost, 30*time.Second)
	last.Outcome = core.HTTPError
	h.finishRunning(last)
	h.fireLast()
	if got := h.results["1"]; len(got) != 1 || got[0].Outcome != core.HTTPError || got[0].Deferral != nil {
		t.Errorf("results = %+v", got)
	}
	if len(h.queue) != 1 || !h.batch.NotBefore.Equal(last.Deferral.Until) {
		t.Errorf("%d entries are left, not before %s", len(h.queue), h.batch.NotBefore)
	}
}

// With a long Crawl-delay, each request's pause is reported before its success.
func TestAHostIsNotGivenUpWhileADownloadMaySucceed(t *testing.T) {
	h := newHost(t)
	h.download("1", "2", "3", "4")
	for len(h.queue) > 1 {
		pause := h.deferral(ownHost, 40*time.Second)
		h.downloads[h.queue[1].ID] = &pause
		h.fireLast()
		h.finishRunning(core.Result{Outcome: core.OK})
		h.fireLast()
		h.fireLast()
	}
	for url, results := range h.results {
		if results[0].Outcome != core.OK {
			t.Errorf("%s ended as %s", url, results[0].Outcome)
		}
	}
}

func TestAThrottledURLKeepsItsRedirects(t *testing.T) {
	h := newHost(t)
	h.download("a")
	deferred := h.deferral(otherHost, time.Hour)
	deferred.FinalURL, deferred.Redirect = "b", &core.Redirect{}
	h.finish("a", deferred)
	h.fireLast()
	if got := h.only("a"); got.Outcome != core.Throttled || got.FinalURL != "b" || got.Redirect != deferred.Redirect {
		t.Errorf("got %+v", got)
	}
}
