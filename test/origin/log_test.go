package origin_test

import (
	"testing"
	"time"

	"github.com/urlflow/urlflow/test/origin"
)

func TestLead(t *testing.T) {
	for name, c := range map[string]struct {
		arrivals []int // in milliseconds, at each of two hosts
		want     time.Duration
	}{
		"evenly spaced":        {[]int{0, 100, 200, 300}, 0},
		"one request delayed":  {[]int{0, 130, 200, 300}, 30 * time.Millisecond},
		"steadily too fast":    {[]int{0, 90, 180, 270, 360}, 40 * time.Millisecond},
		"a burst after a rest": {[]int{0, 5000, 5000, 5000}, 200 * time.Millisecond},
	} {
		var log origin.Log
		for _, ms := range c.arrivals {
			at := time.UnixMilli(int64(ms))
			log = append(log, origin.Request{Time: at, Host: "a"}, origin.Request{Time: at, Host: "b"})
		}
		if got := log.Lead(10); got != c.want {
			t.Errorf("%s: lead %s, want %s", name, got, c.want)
		}
	}
}
