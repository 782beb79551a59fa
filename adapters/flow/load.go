package flow

import (
	"sync"
	"time"
)

// Load is the work that waits in the states of a process's jobs. A state counts
// from the first call that brings it.
type Load struct {
	Pending     int64
	PausedHosts int
}

// loads is what a job last saw of each key that has work. Flow's limit of timers
// in a partition bounds it.
type loads struct {
	mu    sync.Mutex
	byKey map[string]keyLoad
}

type keyLoad struct {
	pending   int
	notBefore time.Time
}

func (l *loads) note(key string, s *state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.Len() == 0 {
		delete(l.byKey, key)
		return
	}
	l.byKey[key] = keyLoad{s.Len(), s.batch.NotBefore}
}

// Load may be called from any goroutine.
func (c *Computation) Load() (total Load) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for l := range c.loads {
		l.mu.Lock()
		for _, key := range l.byKey {
			total.Pending += int64(key.pending)
			if key.notBefore.After(now) {
				total.PausedHosts++
			}
		}
		l.mu.Unlock()
	}
	return total
}

// count includes a job's loads in the process's, or leaves them out again.
func (c *Computation) count(l *loads, included bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if included {
		c.loads[l] = true
	} else {
		delete(c.loads, l)
	}
}
