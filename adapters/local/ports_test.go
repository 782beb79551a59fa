package local

import (
	"testing"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/porttest"
	"github.com/urlflow/urlflow/core"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPorts(t *testing.T) {
	porttest.Run(t, func(t *testing.T) porttest.Commit {
		r, err := Open(testConfig(t.TempDir(), nil))
		check(t, err)
		t.Cleanup(func() { check(t, r.Close()) })
		return func(now time.Time, use func(core.Ports)) (c porttest.Committed) {
			e := newEngine(t.Context(), r.config, r.folder, r.board)
			defer e.close()
			e.now = now
			h, err := e.host(porttest.Host)
			check(t, err)
			h.lane = e.pool.Open(porttest.Host, func(bool) {})
			use(h.ports())
			before := readResults(t, r.config.Dir)
			check(t, e.commit())
			r.folder.ledger = e.ledger

			for url := range readResults(t, r.config.Dir) {
				if _, old := before[url]; !old {
					c.URLs = append(c.URLs, url)
				}
			}
			c.HasState, c.Timers = stored(t, r)
			return c
		}
	})
}

// stored reports whether any host has state, and returns the timers.
func stored(t *testing.T, r *Runtime) (hasState bool, timers []time.Time) {
	check(t, r.folder.DB.EachHost(func(core.Batch, int) { hasState = true }))
	for timer, err := range r.folder.DB.Timers(time.Time{}) {
		check(t, err)
		timers = append(timers, timer.Trigger)
	}
	return hasState, timers
}
