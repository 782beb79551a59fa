package core_test

import (
	"errors"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

var errPort = errors.New("the port failed")

// faulty is a host whose ports fail at one call.
type faulty struct {
	*host
	callsLeft int
	failed    string
}

func (f *faulty) call(method string, do func() error) error {
	if f.failed != "" {
		f.t.Errorf("%s was called after %s failed", method, f.failed)
	}
	if f.callsLeft--; f.callsLeft < 0 {
		f.failed = method
		return errPort
	}
	return do()
}

func (f *faulty) Append(e core.Entry) error {
	return f.call("Append", func() error { return f.host.Append(e) })
}

func (f *faulty) Remove(e core.Entry) error {
	return f.call("Remove", func() error { return f.host.Remove(e) })
}

func (f *faulty) Requeue(e core.Entry) error {
	return f.call("Requeue", func() error { return f.host.Requeue(e) })
}

func (f *faulty) Emit(e core.Entry, r core.Result) error {
	return f.call("Emit", func() error { return f.host.Emit(e, r) })
}

func (f *faulty) First(n int) (entries []core.Entry, err error) {
	err = f.call("First", func() error { entries, err = f.host.First(n); return err })
	return entries, err
}

func (f *faulty) Arm(at time.Time) (trigger time.Time, err error) {
	err = f.call("Arm", func() error { trigger, err = f.host.Arm(at); return err })
	return trigger, err
}

// The runtime commits nothing after an error, so one that is swallowed would
// commit half a use case. Each call of each scenario fails in turn.
func TestPortErrorEndsTheUseCase(t *testing.T) {
	arrive := func(h *host, ports core.Ports, url string) error {
		return h.policy.URLArrived(ports, h.now, core.Arrival{Host: ownHost, URL: url})
	}
	wake := func(h *host, ports core.Ports) error { return h.policy.TimerFired(ports, h.now, core.Firing{}) }
	failed := map[string]bool{}
	for name, scenario := range map[string]func(*host, core.Ports) error{
		"first URL":    func(h *host, p core.Ports) error { return arrive(h, p, "a") },
		"empty URL":    func(h *host, p core.Ports) error { return arrive(h, p, "") },
		"full backlog": func(h *host, p core.Ports) error { h.backlog = 0; return arrive(h, p, "a") },
		"early firing": func(h *host, p core.Ports) error { h.arrive("a"); return wake(h, p) },
		"result and deferral": func(h *host, p core.Ports) error {
			h.download("a", "b", "c")
			h.finish("a", core.Result{Outcome: core.OK})
			h.finish("b", h.deferral(otherHost, time.Second))
			return wake(h, p)
		},
		"giving up": func(h *host, p core.Ports) error {
			h.download("a")
			h.arrive("b")
			h.finish("a", h.deferral(ownHost, time.Hour))
			return wake(h, p)
		},
	} {
		for calls := 0; ; calls++ {
			f := &faulty{host: newHost(t), callsLeft: calls}
			err := scenario(f.host, core.Ports{State: f, Timers: f, Output: f, Downloads: f})
			if f.failed == "" {
				if err != nil {
					t.Errorf("%s: %v with no failing port", name, err)
				}
				break
			}
			failed[f.failed] = true
			if !errors.Is(err, errPort) {
				t.Errorf("%s: got %v when call %d, %s, failed", name, err, calls+1, f.failed)
			}
		}
	}
	if len(failed) != 6 {
		t.Errorf("only these of the six methods were made to fail: %v", failed)
	}
}
