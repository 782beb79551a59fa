package lanes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/fake"
	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/core"
)

func entries(n int) (list []core.Entry) {
	for i := 1; i <= n; i++ {
		list = append(list, core.Entry{ID: core.EntryID(i), URL: fmt.Sprint("u", i)})
	}
	return list
}

func newPool(t *testing.T, fetcher fake.Fetcher) *Pool {
	config := Config{Fetcher: fetcher, Rate: fake.Rate(2), MaxActive: 8, MaxBody: 10}
	pool := NewPool(config, spool.InMemory(maxHeldBytes), func(err error) { t.Errorf("fault: %v", err) })
	t.Cleanup(pool.Stop)
	return pool
}

func offer(lane *Lane, n int) { lane.start(entries(n), core.Batch{}, n, nil) }

func started(pool *Pool, n int) *Lane {
	lane := pool.Open("a.test", func(bool) {})
	offer(lane, n)
	synctest.Wait()
	return lane
}

func count(lane *Lane, stage core.Stage) (n int) {
	for _, entry := range entries(100) {
		if _, s := lane.Collect(entry.ID); s == stage {
			n++
		}
	}
	return n
}

func slow(delay time.Duration) fake.Fetcher {
	return func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
		return fake.Echo(ctx, req, body)
	}
}

func TestAResultStaysUntilItIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		pool := newPool(t, func(ctx context.Context, req core.Request, body core.Sink) (core.Result, error) {
			calls.Add(1)
			return fake.Echo(ctx, req, body)
		})
		lane := started(pool, 1)
		for range 2 {
			result, stage := lane.Collect(1)
			if stage != core.Finished || result.Size != 2 || result.SHA256 != sha256.Sum256([]byte("u1")) {
				t.Fatalf("Collect = %+v, %v", result, stage)
			}
			offer(lane, 1)
			synctest.Wait()
		}
		lane.Release(1)
		if calls.Load() != 1 || count(lane, core.Finished) != 0 || pool.heldBytes.Load() != 0 {
			t.Errorf("%d calls, %d bytes held after the release", calls.Load(), pool.heldBytes.Load())
		}
	})
}

func TestALaneAcceptsTenSecondsOfWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if n := count(started(newPool(t, fake.Hang), 100), core.Running); n != 20 {
			t.Errorf("%d accepted at two a second", n)
		}
	})
}

func TestALaneStopsWhenNothingIsOffered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane := started(newPool(t, slow(10*time.Second)), 20)
		time.Sleep(time.Hour)
		if n := count(lane, core.Finished); n != 2 || lane.Busy() {
			t.Errorf("%d downloads ran, want the 2 that began within the lease", n)
		}
	})
}

func TestLanesTakeTurnsAtTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, slow(time.Second))
		var busy []*Lane
		for range 8 {
			busy = append(busy, started(pool, 20))
		}
		late := started(pool, 1)
		if late.Busy() || pool.HasRoom() {
			t.Fatal("a lane was admitted past the limit")
		}
		for start := time.Now(); count(late, core.Finished) == 0; time.Sleep(time.Second) {
			if time.Since(start) > 2*timeSlice {
				t.Fatal("the waiting lane never had its turn")
			}
			offer(late, 1)
			for _, lane := range busy {
				for _, entry := range entries(20) {
					lane.Release(entry.ID)
				}
				offer(lane, 20)
			}
		}
	})
}

func TestUnreleasedBodiesStopDownloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, fake.Echo)
		pool.heldBytes.Store(maxHeldBytes - 1)
		first := started(pool, 1)
		if count(started(pool, 5), core.NotStarted) != 100 {
			t.Fatal("a full pool accepted work")
		}
		first.Close()
		if count(started(pool, 1), core.Finished) != 1 {
			t.Error("closing a lane made no room")
		}
	})
}

func TestADownloadThatFailsAfterAWaitForMemoryIsOfferedAgain(t *testing.T) {
	for _, hungUp := range []core.Result{{Outcome: core.Truncated}, {Attempts: 1, Deferral: &core.Deferral{Cause: core.Retry}}} {
		synctest.Test(t, func(t *testing.T) {
			const size = 1 << 20
			pool := NewPool(Config{MaxActive: 8, MaxBody: size, Fetcher: fake.Fetcher(func(_ context.Context, _ core.Request, body core.Sink) (core.Result, error) {
				began := time.Now()
				_, err := body.Write(make([]byte, size))
				if time.Since(began) > 0 {
					return hungUp, err
				}
				return core.Result{Outcome: core.OK}, err
			})}, spool.InMemory(size), func(err error) { t.Errorf("fault: %v", err) })
			defer pool.Stop()
			first, second := started(pool, 1), started(pool, 1)
			time.Sleep(time.Minute)
			if count(first, core.Finished) != 1 || count(second, core.Running) != 1 {
				t.Fatal("the second body did not wait for the first")
			}
			if count(started(pool, 1), core.Running) != 0 {
				t.Error("a third download began while results kept a body waiting")
			}
			first.Release(1)
			synctest.Wait()
			offer(second, 1)
			synctest.Wait()
			if result, _ := second.Collect(1); result.Outcome != core.OK {
				t.Errorf("result = %+v", result)
			}
		})
	}
}

func TestALowerRateLeavesNoResultOutOfReach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, fake.Echo)
		lane := started(pool, 20)
		config := *pool.config.Load()
		config.Rate = fake.Rate(0.1)
		pool.Reconfigure(config)
		if window := lane.Window(); window != 20 {
			t.Errorf("the window is %d, with 20 results", window)
		}
	})
}

func TestOnlyAnEntryThatHasNotBegunIsWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane := started(newPool(t, slow(time.Second)), 3)
		if lane.Withdraw(1) || !lane.Withdraw(2) || !lane.Withdraw(99) {
			t.Error("the wrong entries were withdrawn")
		}
		time.Sleep(10 * time.Second)
		if _, stage := lane.Collect(2); stage != core.NotStarted || count(lane, core.Finished) != 2 {
			t.Error("a withdrawn entry was downloaded")
		}
	})
}

func TestAPauseOfTheHostEmptiesItsQueue(t *testing.T) {
	for host, most := range map[string]int{"a.test": 2, "cdn.test": 20} {
		synctest.Test(t, func(t *testing.T) {
			lane := started(newPool(t, func(context.Context, core.Request, core.Sink) (core.Result, error) {
				return core.Result{Deferral: &core.Deferral{Host: host, Until: time.Now().Add(time.Hour)}}, nil
			}), 20)
			if n := count(lane, core.Finished); n > most || n < most-1 {
				t.Errorf("a pause of %s let %d downloads run", host, n)
			}
		})
	}
}

func TestTheSizeCapHoldsWhateverTheFetcherSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane := started(newPool(t, func(_ context.Context, _ core.Request, body core.Sink) (core.Result, error) {
			_, _ = body.Write(make([]byte, 11))
			return core.Result{Outcome: core.OK}, nil
		}), 1)
		body, _ := lane.kept(1)
		if result, _ := lane.Collect(1); result.Outcome != core.TooLarge || body != nil {
			t.Errorf("result = %+v", result)
		}
	})
}

func TestAFaultIsReportedAndIsNoResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fault error
		pool := NewPool(Config{Fetcher: fake.Fetcher(func(context.Context, core.Request, core.Sink) (core.Result, error) {
			return core.Result{}, syscall.ENOSPC
		})}, spool.Discarding(nil), func(err error) { fault = err })
		lane := started(pool, 2)
		pool.Stop()
		if !errors.Is(fault, syscall.ENOSPC) || count(lane, core.NotStarted) != 100 {
			t.Errorf("fault = %v, %d results", fault, count(lane, core.Finished))
		}
	})
}

func TestABodyCountsAsHeldWhileItIsPrepared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, prepared := newPool(t, fake.Echo), make(chan error)
		config := *pool.config.Load()
		config.Prepare = func(context.Context, Finished) error { return <-prepared }
		pool.Reconfigure(config)
		lane := started(pool, 1)
		during := pool.heldBytes.Load()
		close(prepared)
		synctest.Wait()
		lane.Release(1)
		if after := pool.heldBytes.Load(); during != int64(len("u1")) || after != 0 {
			t.Errorf("%d bytes held while it was prepared, and %d after the release", during, after)
		}
	})
}
