package lanes

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/core"
)

func reconfigure(pool *Pool, change func(*Config)) {
	config := *pool.config.Load()
	change(&config)
	pool.Reconfigure(config)
}

func TestALaneStartsItsNextURLWhenTheLastIsAdmitted(t *testing.T) {
	for more, want := range map[bool]int64{true: 6, false: 1} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			lane := started(newPool(t, func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
				if left := 20 - calls.Add(1); req.Queue.Backlog != int(left)+1 {
					t.Errorf("%s has a backlog of %d", req.URL, req.Queue.Backlog)
				}
				if calls.Load() <= 5 {
					req.Queue.Admitted(more)
				}
				return fake.Hang(ctx, req, body)
			}), 20)
			if calls.Load() != want || lane.Window() != 20+int(want) {
				t.Errorf("with more %t: %d downloads run, in a window of %d", more, calls.Load(), lane.Window())
			}
		})
	}
}

func TestStalledLanesLeaveTheirPlacesUnlessTheFetcherIsCrowded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, crowded := newPool(t, fake.Hang), true
		reconfigure(pool, func(c *Config) { c.MaxStalled, c.Crowded = 12, func() bool { return crowded } })
		fill := func() (lanes int) {
			for ; started(pool, 1).Busy(); lanes++ {
			}
			time.Sleep(2 * stallAfter)
			return lanes
		}
		first, whileCrowded := fill(), fill()
		crowded = false
		if got := [...]int{first, whileCrowded, fill(), fill(), fill()}; got != [...]int{8, 0, 8, 4, 0} {
			t.Errorf("lanes were admitted in these numbers: %v", got)
		}
	})
}

func TestTheLongestBacklogsNeedNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, fake.Hang)
		reconfigure(pool, func(c *Config) { c.MaxActive = urgentShare })
		for range urgentShare {
			started(pool, 1)
		}
		var lanes []*Lane
		for i, c := range []struct {
			backlog  int
			admitted bool
		}{{20, false}, {1000, true}, {1100, false}, {5000, true}} {
			lane, promised := pool.Open("long.test", func(bool) {}), pool.Urgent("long.test", c.backlog)
			lane.start(entries(20), core.Batch{}, c.backlog, nil)
			lanes = append(lanes, lane)
			if lane.Busy() != c.admitted || promised != c.admitted {
				t.Errorf("lane %d: admitted %t, promised %t", i, lane.Busy(), promised)
			}
		}
		if lanes[1].urgent.Load() || !lanes[3].urgent.Load() {
			t.Error("the longer backlog did not displace the shorter")
		}
	})
}
