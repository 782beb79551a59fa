package pace

import (
	"context"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowHandshakesNeitherBunchNorSlowRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limits{Rate: 10, HostConcurrency: 4, Concurrency: 4})
		start, sent := time.Now(), make(chan time.Time, 100)
		var wg sync.WaitGroup
		for i := range cap(sent) {
			wg.Go(func() {
				u := Permit{Pacer: p}
				_ = u.Begin(t.Context(), "a", netip.Addr{})
				defer u.End()
				time.Sleep(time.Duration(i%3) * 70 * time.Millisecond)
				_ = u.Send(t.Context(), netip.Addr{})
				sent <- time.Now()
				time.Sleep(80 * time.Millisecond)
			})
		}
		wg.Wait()
		close(sent)
		if took := time.Since(start); took > 10200*time.Millisecond {
			t.Errorf("took %s", took)
		}
		last := <-sent
		for at := range sent {
			if gap := at.Sub(last); gap < 99*time.Millisecond {
				t.Errorf("a gap of %s", gap)
			}
			last = at
		}
		time.Sleep(time.Second)
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.hosts) != 0 || p.inFlight != 0 {
			t.Errorf("%d hosts and %d slots are left", len(p.hosts), p.inFlight)
		}
	})
}

func TestLimitsHoldAndChangeLive(t *testing.T) {
	for _, limits := range []Limits{{Rate: 0.001}, {HostConcurrency: 1}, {Concurrency: 1}} {
		synctest.Test(t, func(t *testing.T) {
			p, start := New(limits), time.Now()
			first, _ := p.Acquire(t.Context(), "a")
			defer first()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := p.Acquire(ctx, "a"); err == nil {
				t.Fatalf("%+v let a second request through", limits)
			}
			time.AfterFunc(time.Second, func() { p.SetLimits(Limits{}) })
			second, _ := p.Acquire(t.Context(), "a")
			defer second()
			if took := time.Since(start); took != 2*time.Second {
				t.Errorf("%+v: the waiter left after %s", limits, took)
			}
		})
	}
}
