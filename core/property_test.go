package core_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

func TestEveryURLGetsOneResultInAnyOrderOfEvents(t *testing.T) {
	seen := map[core.Outcome]bool{}
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		h := newHost(t)
		h.backlog, h.room = 1+r.IntN(20), 1+r.IntN(3)
		urls := 0
		for range 200 {
			if r.IntN(4) == 0 {
				h.arrive(strconv.Itoa(urls))
				urls++
			} else {
				h.disturb(r)
			}
			if h.Len() == 0 && h.batch != (core.Batch{}) {
				t.Fatalf("seed %d: an idle host has state %+v", seed, h.batch)
			}
			if h.Len() > 0 && !h.batch.Trigger.Equal(h.timers[len(h.timers)-1]) {
				t.Fatalf("seed %d: a host with work has no live timer", seed)
			}
		}
		for i := 0; i < 200 && h.Len() > 0; i++ {
			h.finishRunning(core.Result{Outcome: core.OK})
			h.fireLast()
		}
		for i := range urls {
			results := h.results[strconv.Itoa(i)]
			if len(results) != 1 {
				t.Fatalf("seed %d: URL %d has %d results", seed, i, len(results))
			}
			seen[results[0].Outcome] = true
		}
	}
	if len(seen) != 3 || !seen[core.OK] || !seen[core.Throttled] || !seen[core.BacklogFull] {
		t.Errorf("outcomes %v, want ok, throttled and backlog_full", seen)
	}
}

// disturb lets time pass, and does one thing that the ports' contracts allow.
func (h *host) disturb(r *rand.Rand) {
	h.now = h.now.Add(time.Duration(r.IntN(2000)) * time.Millisecond)
	if len(h.timers) == 0 {
		return
	}
	switch r.IntN(10) {
	case 0: // late, repeated or stale
		if trigger := h.timers[r.IntN(len(h.timers))]; !trigger.After(h.now) {
			h.fire(trigger)
		}
	case 1:
		h.fire(time.Time{})
	case 2:
		clear(h.downloads)
	case 3:
		name := []string{ownHost, otherHost}[r.IntN(2)]
		h.finishRunning(h.deferral(name, time.Duration(r.IntN(70))*time.Second))
	case 4: // state that another program wrote has no trigger
		h.batch.Trigger = time.Time{}
		h.fire(h.now)
	case 7:
		name := []string{ownHost, otherHost}[r.IntN(2)]
		h.finishRunning(h.deferred(name, core.Busy+core.Cause(r.IntN(3)), time.Duration(r.IntN(70))*time.Second))
	case 5, 6:
		h.finishRunning(core.Result{Outcome: core.OK})
	default:
		h.fireLast()
	}
}
