package local

import "sync"

// wakeups collects the hosts whose downloads have moved on. One whose lane runs low
// is served at once. The others wait for the next commit, which is as soon as their
// results could be written anyway, and so share one firing among many results.
type wakeups struct {
	signal signal

	mu     sync.Mutex
	low    map[*host]struct{}
	others map[*host]struct{}
}

func newWakeups(s signal) *wakeups {
	return &wakeups{signal: s, low: map[*host]struct{}{}, others: map[*host]struct{}{}}
}

func (w *wakeups) add(h *host, low bool) {
	if !low && h.woken.Load() {
		return // most calls, which are spared the mutex
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	h.woken.Store(true)
	if !low {
		w.others[h] = struct{}{}
		return
	}
	w.low[h] = struct{}{}
	w.signal.send()
}

// take returns the hosts whose lanes run low, and the others too if all is set.
func (w *wakeups) take(all bool) (hosts []*host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for h := range w.low {
		hosts = append(hosts, h)
		delete(w.others, h)
	}
	clear(w.low)
	if all {
		for h := range w.others {
			hosts = append(hosts, h)
		}
		clear(w.others)
	}
	for _, h := range hosts {
		h.woken.Store(false)
	}
	return hosts
}
