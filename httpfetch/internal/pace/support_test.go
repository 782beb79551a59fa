package pace

import (
	"errors"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"
)

func ip(n int) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(n)}) }

// traffic makes requests on a fake clock, and logs them.
type traffic struct {
	t     *testing.T
	pacer *Pacer
	sync.WaitGroup

	mu sync.Mutex
	// These are by host, by address and, under "", in all.
	sent           map[string][]time.Time
	inFlight, peak map[string]int
	held           []*HeldError
}

func newTraffic(t *testing.T, limits Limits) *traffic {
	return &traffic{t: t, pacer: New(limits), sent: map[string][]time.Time{}, inFlight: map[string]int{}, peak: map[string]int{}}
}

type request struct {
	Permit
	host string
	// The connection leads to dialled, if that is valid, and otherwise to address.
	address, dialled netip.Addr
	connect, answer  time.Duration
}

func (tr *traffic) start(r *request) {
	tr.Go(func() {
		r.Pacer = tr.pacer
		err := r.Begin(tr.t.Context(), r.host, r.address)
		if held, ok := errors.AsType[*HeldError](err); ok {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.held = append(tr.held, held)
			return
		}
		defer r.End()
		time.Sleep(r.connect)
		if r.dialled.IsValid() {
			r.address = r.dialled
		}
		if err = errors.Join(err, r.Send(tr.t.Context(), r.address)); err != nil {
			tr.t.Error(err)
		}
		tr.count(r, 1)
		defer tr.count(r, -1)
		time.Sleep(r.answer)
	})
}

func (tr *traffic) count(r *request, change int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, key := range []string{r.host, r.address.String(), ""} {
		tr.inFlight[key] += change
		if change > 0 {
			tr.sent[key], tr.peak[key] = append(tr.sent[key], time.Now()), max(tr.peak[key], tr.inFlight[key])
		}
	}
}

// gap is the shortest time between two requests.
func (tr *traffic) gap(key string) time.Duration {
	gaps := []time.Duration{time.Hour}
	for i, at := range tr.sent[key][1:] {
		gaps = append(gaps, at.Sub(tr.sent[key][i]))
	}
	return slices.Min(gaps)
}

// finish waits for all requests, and requires the pacer to forget them.
func (tr *traffic) finish() {
	tr.t.Helper()
	tr.Wait()
	time.Sleep(2 * maxBooking)
	p := tr.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.hosts)+len(p.addresses)+p.inFlight+p.stalled+p.ready.len()+p.alarms.Len() != 0 {
		tr.t.Errorf("%d hosts, %d addresses, %d slots and %d stalls are left", len(p.hosts), len(p.addresses), p.inFlight, p.stalled)
	}
}
