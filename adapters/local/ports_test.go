package local

import (
	"sync/atomic"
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
			e := newEngine(r.config, r.folder, new(atomic.Pointer[Progress]))
			e.now = now
			h, err := e.host(porttest.Host)
			check(t, err)
			use(e.ports(h))
			before := readResults(t, r.config.Dir)
			check(t, e.commit())

			for url := range readResults(t, r.config.Dir) {
				if _, old := before[url]; !old {
					c.URLs = append(c.URLs, url)
				}
			}
			iter, err := e.db.NewIter(nil)
			check(t, err)
			for iter.First(); iter.Valid(); iter.Next() {
				switch iter.Key()[0] {
				case hostPrefix, queuePrefix:
					c.HasState = true
				case timerPrefix:
					trigger, _, err := decodeTimerKey(iter.Key())
					check(t, err)
					c.Timers = append(c.Timers, trigger)
				}
			}
			check(t, iter.Close())
			return c
		}
	})
}
