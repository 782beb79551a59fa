package local

import "sync"

// wakeups collects the hosts whose downloads have moved on. A hungry host is
// served at once. The others wait for the next commit, which is as soon as their
// results could be written anyway, and so share one firing among many results.
type wakeups struct {
	signal signal

	mu      sync.Mutex
	hungry  map[*host]struct{}
	patient map[*host]struct{}
}

func newWakeups(s signal) *wakeups {
	return &wakeups{signal: s, hungry: map[*host]struct{}{}, patient: map[*host]struct{}{}}
}

func (w *wakeups) add(h *host, hungry bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !hungry {
		w.patient[h] = struct{}{}
		return
	}
	w.hungry[h] = struct{}{}
	w.signal.send()
}

// take returns the hungry hosts, and the patient ones too if all is set.
func (w *wakeups) take(all bool) (hosts []*host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for h := range w.hungry {
		hosts = append(hosts, h)
		delete(w.patient, h)
	}
	clear(w.hungry)
	if all {
		for h := range w.patient {
			hosts = append(hosts, h)
		}
		clear(w.patient)
	}
	return hosts
}
