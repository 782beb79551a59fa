package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestAnErrorPageHasItsOwnClockAndSize(t *testing.T) {
	t.Parallel()
	drip := func(every time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			for ticks := time.Tick(every); r.Context().Err() == nil; {
				fmt.Fprint(w, "x")
				_ = http.NewResponseController(w).Flush()
				select {
				case <-ticks:
				case <-r.Context().Done():
				}
			}
		}
	}
	base := origin.Start(t, 1, routes{
		"/silent": drip(time.Hour), "/drips": drip(50 * time.Millisecond), "/endless": endless(404, "", strings.Repeat("x", 1<<16)),
	}).URLs[0]
	user, urls := harness.New(t), []string{base + "/silent", base + "/drips", base + "/endless"}

	answers, _ := archived(user, urls, "--timeout", "1m")

	for url, result := range user.Output("out").OneEach(urls) {
		if size := len(answers[url].Body); result.Status != http.StatusNotFound || result.DurationMS > 15_000 || size == 0 || size > 16<<20 {
			t.Errorf("got %d bytes and %+v", size, result)
		}
		wantFields(t, answers[url].Fields, "WARC-Truncated", "unspecified")
	}
}

func TestAnErrorPageMayWaitForTheLimitOnBandwidth(t *testing.T) {
	t.Parallel()
	page := strings.Repeat("x", 450<<10)
	url := origin.Start(t, 1, routes{"/gone": reply(410, page)}).URLs[0] + "/gone"

	if answers, _ := archived(harness.New(t), []string{url}, "--limit-rate", "100KiB"); answers[url].Body != page {
		t.Errorf("got %d of %d bytes", len(answers[url].Body), len(page))
	}
}
