package describe

import (
	"testing"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/core/fetchertest"
)

func TestTheBodyCountsBytesAndUnicodeDigits(t *testing.T) {
	for url, want := range map[string]string{"host_0/item_11": "length: 14, digits: 3", "é٣": "length: 4, digits: 1"} {
		body := spool.InMemory(1<<30).New(t.Context(), spool.Terms{})
		result, err := Fetcher{}.ProcessURL(t.Context(), core.Request{URL: url}, body)
		if got := string(body.Bytes()); err != nil || result.Outcome != core.OK || got != want {
			t.Errorf("%s: %q, %s, %v", url, got, result.Outcome, err)
		}
	}
}

func TestConformance(t *testing.T) {
	pages := map[string]string{"a1": "length: 2, digits: 1", "abc": "length: 3, digits: 0"}
	if err := fetchertest.Test(fetchertest.Subject{Fetcher: Fetcher{}, Pages: pages}); err != nil {
		t.Error(err)
	}
}
