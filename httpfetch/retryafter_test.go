package httpfetch

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// RFC 9110: section 10.2.3 has the header, and 5.6.7 the three forms of a date.
func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 11, 6, 8, 49, 7, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, " 1.5 ": 1500 * time.Millisecond, strings.Repeat("9", 400): pace.MaxDelay,
		"Fri, 06 Nov 2026 08:49:37 GMT":   30 * time.Second,
		"Friday, 06-Nov-26 08:49:37 GMT":  30 * time.Second,
		"Fri Nov  6 08:49:37 2026":        30 * time.Second,
		"Fri, 06 Nov 2026 09:49:37 +0100": 30 * time.Second,
		"Fri, 06 Nov 2026 08:00:00 GMT":   0,
		"Fri, 31 Dec 9999 23:59:59 GMT":   pace.MaxDelay,
		"":                                0, "0": 0, "-5": 0, "soon": 0, ".": 0, "1e9": 0, "NaN": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%.30q gave %s, want %s", value, got, want)
		}
	}
	behind := http.Header{"Retry-After": {"Fri, 06 Nov 2026 07:00:10 GMT"}, "Date": {"Fri, 06 Nov 2026 07:00:00 GMT"}}
	if got := retryAfter(behind, now); got != 10*time.Second {
		t.Errorf("a server whose clock is behind gave %s", got)
	}
}
