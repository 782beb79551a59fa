package spool

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A deadlock would end the bubble with a panic.
func TestBodiesOfAnySizeAllFinishWithinTheBudget(t *testing.T) {
	const total, limit, chunk = 4 << 20, 1 << 20, 32 << 10
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			spool := InMemory(total)
			var written atomic.Int64
			var group sync.WaitGroup
			for i := range uint64(60) {
				group.Go(func() {
					random, body := rand.New(rand.NewPCG(seed, i)), spool.New(t.Context(), Terms{Limit: limit})
					for range 1 + random.IntN(limit/chunk) {
						time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
						if _, err := body.Write(make([]byte, chunk)); err != nil || written.Add(chunk) > total {
							t.Errorf("seed %d: error %v, with %d bytes in memory", seed, err, written.Load())
						}
					}
					_ = body.Finish()
					time.Sleep(time.Duration(random.IntN(10)) * time.Second) // until it is collected
					written.Add(-body.Size())
					body.Release()
				})
			}
			group.Wait()
			if b := spool.budget; b.shared != 0 || b.reserved != 0 {
				t.Errorf("seed %d: %d and %d bytes are still taken", seed, b.shared, b.reserved)
			}
		})
	}
}

func TestASmallBodyPassesLargeOnesThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 1 << 20
		spool := InMemory(8 * limit)
		ctx, cancel := context.WithCancel(t.Context())
		errs := make(chan error, 10)
		for range cap(errs) {
			go func() {
				_, err := spool.New(ctx, Terms{Limit: limit}).Write(make([]byte, limit))
				errs <- err
			}()
		}
		synctest.Wait()
		if _, err := spool.New(ctx, Terms{Limit: limit}).Write(make([]byte, smallBody)); err != nil || !spool.budget.hasWaiters() {
			t.Errorf("error %v, crowded %v", err, spool.budget.hasWaiters())
		}

		cancel()
		cancelled := 0
		for range cap(errs) {
			if errors.Is(<-errs, context.Canceled) {
				cancelled++
			}
		}
		if cancelled != 3 || spool.budget.hasWaiters() {
			t.Errorf("%d writes were cancelled, crowded %v", cancelled, spool.budget.hasWaiters())
		}
	})
}
