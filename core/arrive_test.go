package core_test

import (
	"strings"
	"testing"

	"github.com/urlflow/urlflow/core"
)

func TestEmptyOrOversizedURLIsRefusedOnArrival(t *testing.T) {
	for reason, url := range map[string]string{"empty": "", "65537 bytes": strings.Repeat("x", core.MaxURLBytes+1)} {
		h := newHost(t)
		h.arrive(url)
		if got := h.only(url); got.Outcome != core.InvalidURL || !strings.Contains(got.Error, reason) {
			t.Errorf("got %+v, want invalid_url with %q", got, reason)
		}
		if h.Len() != 0 || h.batch != (core.Batch{}) || len(h.timers) != 0 {
			t.Errorf("%s: an idle host has %d entries, state %+v and timers %v", reason, h.Len(), h.batch, h.timers)
		}
	}
}

func TestLongestURLIsQueued(t *testing.T) {
	h := newHost(t)
	h.arrive(strings.Repeat("x", core.MaxURLBytes))
	if h.Len() != 1 || len(h.results) != 0 {
		t.Errorf("%d entries and %d results, want 1 and 0", h.Len(), len(h.results))
	}
}

func TestRefusedURLDoesNotDelayTheBatch(t *testing.T) {
	for url, want := range map[string]core.Outcome{"": core.InvalidURL, "one too many": core.BacklogFull} {
		h := newHost(t)
		h.backlog = 1
		h.arrive("first")
		before := h.batch
		h.now = h.now.Add(h.policy.FlushDelay / 2)
		h.arrive(url)
		if got := h.only(url).Outcome; got != want || h.batch != before || h.Len() != 1 {
			t.Errorf("%q: %s with batch %+v, want %s with %+v", url, got, h.batch, want, before)
		}
	}
}
