package core_test

import (
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

// deferred is a wait for a cause other than a pause, after a request that was made.
func (h *host) deferred(name string, cause core.Cause, wait time.Duration) core.Result {
	d := &core.Deferral{Host: name, Until: h.now.Add(wait), Cause: cause, Resume: "a note"}
	if cause == core.Down {
		d.Outage = core.Outage{Origin: "https://" + name, Since: h.now, Deadline: h.now.Add(time.Minute)}
	}
	return core.Result{Attempts: 1, FetchedAt: h.now, Deferral: d}
}

func (h *host) expectQueue(want string) {
	h.t.Helper()
	var got string
	for _, e := range h.queue {
		got += e.URL
	}
	if got != want {
		h.t.Fatalf("the queue is %q, want %q", got, want)
	}
}

func TestAnEntryThatWaitsAloneGoesBehindTheUntried(t *testing.T) {
	for cause, name := range map[core.Cause]string{core.Retry: ownHost, core.Busy: otherHost, core.Down: otherHost} {
		h := newHost(t)
		h.download("a", "b", "c", "d")
		h.finish("a", h.deferred(name, cause, time.Hour)) // far over MaxPause, which is for pauses
		h.fireLast()
		h.expectQueue("bcda")
		h.finishRunning(core.Result{Outcome: core.OK})
		h.fireLast()
		if a := h.entry("a"); a.Resume != "a note" || len(h.results) != 3 || len(h.downloads) != 0 {
			t.Fatalf("cause %d: the entry %+v, with the results %v", cause, a, h.results)
		}
		h.expectWait(time.Hour)
		h.finish("a", core.Result{Outcome: core.OK})
	}
}

func TestAHostThatIsDownIsProbedByAnUntriedURL(t *testing.T) {
	h := newHost(t)
	h.download("a", "b", "c", "d")
	down := h.deferred(ownHost, core.Down, 10*time.Second)
	untried := core.Result{Deferral: down.Deferral}
	h.finish("a", down)
	h.finishRunning(untried)
	h.fireLast()
	h.arrive("e")
	if h.queue[3].URL != "a" || h.batch.Outage != down.Deferral.Outage || len(h.downloads) != 0 {
		t.Fatalf("the queue %+v, in the batch %+v", h.queue, h.batch)
	}

	h.expectWait(10 * time.Second)
	h.finishRunning(core.Result{Outcome: core.OK, Status: 200, FetchedAt: h.now})
	h.fireLast()
	if h.batch.Outage != (core.Outage{}) || !h.batch.Answered.Equal(h.now) {
		t.Errorf("after an answer the batch is %+v", h.batch)
	}
}

func TestAnOriginThatIsDownDoesNotHoldAnotherOfItsHost(t *testing.T) {
	h := newHost(t)
	h.download("a", "b", "c", "d")
	h.finish("a", h.deferred(ownHost, core.Down, 10*time.Second))
	h.finish("b", core.Result{Outcome: core.OK, Status: 200, FetchedAt: h.now.Add(time.Millisecond)})
	h.fireLast()
	h.finish("d", core.Result{Outcome: core.OK})
	if !h.batch.Hold.IsZero() || !h.entry("a").Ready.Equal(h.now.Add(10*time.Second)) {
		t.Errorf("the batch %+v, with the entry %+v", h.batch, h.entry("a"))
	}
}

func TestABusyAddressHoldsTheBatchAndIsNoPause(t *testing.T) {
	h := newHost(t)
	h.download("a")
	h.finish("a", h.deferred(ownHost, core.Busy, time.Hour))
	h.fireLast()
	h.arrive("b")
	h.expectPause(0, 0)
	h.expectWait(time.Hour)
	h.expectQueue("ab")
	if len(h.downloads) != 2 {
		t.Errorf("%d downloads after the wait, with the results %v", len(h.downloads), h.results)
	}
}
