package httpfetch

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/pace"
)

// retryTime is the end of the pause that an answer asks for, or zero.
func retryTime(header http.Header) time.Time {
	if _, asks := header["Retry-After"]; asks {
		now := time.Now()
		if pause := retryAfter(header, now); pause > 0 {
			return now.Add(pause)
		}
	}
	return time.Time{}
}

// retryAfter is the pause that an answer asks for (RFC 9110, section 10.2.3), or
// zero. A date is measured from the answer's own, since the two clocks may differ.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if whole, fraction, _ := strings.Cut(value, "."); whole+fraction != "" && strings.Trim(whole+fraction, "0123456789") == "" {
		seconds, _ := strconv.ParseFloat(value, 64) // too many digits give infinity
		return time.Duration(min(seconds, pace.MaxDelay.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		if until, err = time.Parse(time.RFC1123Z, value); err != nil {
			return 0
		}
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), pace.MaxDelay)
}
