package core_test

import (
	"testing"
	"time"
)

func TestBatchIsFlushedWhenDue(t *testing.T) {
	for name, c := range map[string]struct {
		urls      int
		gap, want time.Duration
	}{
		"delay after the last URL": {2, time.Second, 6 * time.Second},
		"longest wait":             {4, 4 * time.Second, 15 * time.Second},
		"full batch":               {10, 0, 0},
	} {
		h := newHost(t)
		start := h.now
		for i := range c.urls {
			h.now = start.Add(time.Duration(i) * c.gap)
			h.arrive("u")
		}
		for i := 0; i < 3 && len(h.downloads) == 0; i++ {
			h.fireLast()
		}
		if got := h.now.Sub(start); got != c.want || len(h.downloads) == 0 {
			t.Errorf("%s: %d downloads after %s, want some after %s", name, len(h.downloads), got, c.want)
		}
	}
}

func TestStaleFiringDoesNothing(t *testing.T) {
	h := newHost(t)
	h.arrive("u")
	h.now = h.now.Add(time.Minute)
	h.fire(h.now)
	if len(h.timers) != 1 || len(h.downloads) != 0 {
		t.Errorf("%d timers and %d downloads, want 1 and 0", len(h.timers), len(h.downloads))
	}
}
