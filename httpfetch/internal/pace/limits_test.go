package pace

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
)

func TestEveryLimitHoldsInRandomTraffic(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			limits := Limits{Rate: 5, HostConcurrency: 1 + r.IntN(3), AddressRate: 20, AddressConcurrency: 3 + r.IntN(3), Concurrency: 1 + r.IntN(12)}
			tr, upTo := newTraffic(t, limits), func(ms int) time.Duration { return time.Duration(r.IntN(ms)) * time.Millisecond }
			const requests, hosts, addresses = 300, 20, 3
			for range requests {
				host := r.IntN(hosts)
				req := &request{host: fmt.Sprint(host), address: ip(host % addresses), connect: upTo(300), answer: upTo(400)}
				req.Urgent = host == 0
				if r.IntN(10) == 0 {
					req.dialled = ip(r.IntN(addresses))
				}
				tr.start(req)
				time.Sleep(upTo(20))
			}
			tr.finish()

			for key := range tr.sent {
				gap, most := 200*time.Millisecond, limits.HostConcurrency
				if _, err := netip.ParseAddr(key); err == nil {
					gap, most = 50*time.Millisecond, limits.AddressConcurrency
				} else if key == "" {
					gap, most = 0, limits.Concurrency
				}
				if tr.gap(key) < gap-maxLateness-time.Microsecond || tr.peak[key] > most || len(tr.sent[""]) != requests {
					t.Errorf("seed %d: %q had a gap of %s and %d in flight, under %+v", seed, key, tr.gap(key), tr.peak[key], limits)
				}
			}
		})
	}
}

func TestAnAddressIsNeverStricterThanOneHost(t *testing.T) {
	for _, limits := range []Limits{
		{Rate: 100, HostConcurrency: 50, AddressRate: 1, AddressConcurrency: 1},
		{Rate: 1, HostRates: map[string]float64{"a": 100}, HostConcurrency: 50, AddressRate: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			tr, began := newTraffic(t, limits), time.Now()
			for range 101 {
				tr.start(&request{host: "a", address: ip(1), answer: 200 * time.Millisecond})
			}
			tr.finish()
			if tr.sent["a"][100].Sub(began).Round(time.Millisecond) != time.Second {
				t.Errorf("%+v: 100 intervals took %s", limits, tr.sent["a"][100].Sub(began))
			}
		})
	}
}

func TestAnUrgentHostKeepsItsRateAndStarvesNoOne(t *testing.T) {
	for _, rate := range []float64{2, 0} {
		synctest.Test(t, func(t *testing.T) {
			tr, began := newTraffic(t, Limits{Rate: rate, HostConcurrency: 8, Concurrency: 4}), time.Now()
			for i := range 1000 {
				tr.start(&request{host: fmt.Sprint(i), answer: 70 * time.Millisecond})
			}
			synctest.Wait()
			for range 20 {
				tr.start(&request{Permit: Permit{Urgent: true}, host: "long", answer: 70 * time.Millisecond})
			}
			tr.finish()
			last := tr.sent["long"][19]
			others, _ := slices.BinarySearchFunc(tr.sent[""], last, time.Time.Compare)
			if last.Sub(began) > 11*time.Second || others < 2*19 {
				t.Errorf("at rate %g it took %s, beside %d other requests", rate, last.Sub(began), others-19)
			}
		})
	}
}

func TestAStalledRequestGivesUpItsSlotAsFarAsAllowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTraffic(t, Limits{Concurrency: 1, MaxStalled: 1})
		begin := func(host string) (*Permit, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			p := &Permit{Pacer: tr.pacer}
			return p, p.Begin(ctx, host, netip.Addr{})
		}
		first, _ := begin("a")
		first.Stall()
		second, err := begin("b")
		second.Stall()
		if _, over := begin("c"); err != nil || over == nil {
			t.Fatalf("beside one stalled request: %v; beside two: %v", err, over)
		}

		began := time.Now()
		time.AfterFunc(time.Minute, second.End)
		if err := first.Resume(t.Context()); err != nil || time.Since(began) != time.Minute {
			t.Errorf("the stalled request went on after %s: %v", time.Since(began), err)
		}
		first.End()
		tr.finish()
	})
}

func TestVisitorsBeyondTheRoomAreBookedAtTwiceTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTraffic(t, Limits{Rate: 2, HostConcurrency: 2})
		var bookings []time.Duration
		for range 20_000 {
			leave, err := tr.pacer.Visit("cdn", time.Time{})
			if held, ok := errors.AsType[*HeldError](err); ok && held.Cause == core.Busy {
				bookings = append(bookings, time.Until(held.Until))
			} else {
				time.AfterFunc(time.Second, leave)
			}
		}
		if len(bookings) != 20_000-15 || bookings[0] != 3500*time.Millisecond || bookings[400]-bookings[0] != 100*time.Second ||
			slices.Max(bookings) > maxBooking+time.Second {
			t.Errorf("%d bookings, from %v to %s", len(bookings), bookings[:3], slices.Max(bookings))
		}
		tr.finish()
	})
}

func TestTheBusiestTargetNeedsItsPauseAndItsBookings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTraffic(t, Limits{Rate: 2, HostConcurrency: 2})
		for host, urls := range map[string]int{"cdn": 1001, "other": 100} {
			for range urls {
				tr.pacer.Book(host, time.Now().Add(time.Minute), time.Time{})
			}
		}
		if name, needs := tr.pacer.Busiest(); name != "cdn" || needs != 560*time.Second {
			t.Errorf("%s needs %s", name, needs)
		}
		tr.finish()
	})
}

func TestAFastTargetHasWorkUntilFlowsClockMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rate, clockStep = 200, 5
		tr := newTraffic(t, Limits{Rate: rate, HostConcurrency: 8})
		for i := range rate * clockStep {
			leave, err := tr.pacer.Visit("cdn", time.Time{})
			if err != nil {
				t.Fatalf("visitor %d: %v", i, err)
			}
			time.AfterFunc(time.Second, leave)
		}
		tr.finish()
	})
}

func TestOnlyNewHostsLeaveACrowdedAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, leaves := newTraffic(t, Limits{Rate: 2, AddressRate: 50}), Tolerance{LeavesCrowds: true}
		for i := range 1000 {
			tr.start(&request{Permit: Permit{Tolerance: leaves}, host: fmt.Sprint(i), address: ip(1)})
			synctest.Wait()
		}
		tr.start(&request{Permit: Permit{Tolerance: leaves}, host: "0", address: ip(1)})
		tr.start(&request{Permit: Permit{Tolerance: leaves, Urgent: true}, host: "urgent", address: ip(1)})
		tr.start(&request{host: "stays", address: ip(1)})
		const room = 6*50 + 1
		tr.finish()
		if len(tr.sent[""]) != 1+room+3 || len(tr.held) != 1000-1-room {
			t.Errorf("%d were sent and %d held", len(tr.sent[""]), len(tr.held))
		}
	})
}

func TestNamesThatKeepRefusingDoNotKeepTheirAddressSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, began := newTraffic(t, Limits{Rate: 2, AddressRate: 50}), time.Now()
		for i := range 2000 {
			p, host := Permit{Pacer: tr.pacer, Tolerance: Tolerance{Pauses: true, Interval: MaxDelay}}, fmt.Sprint(i%200)
			if err := errors.Join(p.Begin(t.Context(), host, ip(1)), p.Send(t.Context(), ip(1))); err != nil {
				t.Fatal(err)
			}
			if i%5 == 0 {
				p.Refused(time.Now(), false)
			} else {
				p.Served()
			}
			p.End()
		}
		if took := time.Since(began); took > 55*time.Second {
			t.Errorf("40 s of requests took %s", took)
		}
		tr.finish()
	})
}
