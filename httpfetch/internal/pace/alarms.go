package pace

import (
	"container/heap"
	"time"
)

// alarms holds the servers that wait for a time, the earliest first.
//
// One timer serves them all, and so does every call of the pacer. On a busy machine
// a timer's goroutine runs late, and each delay would be lost to the server's rate.
type alarms struct {
	servers []*server
	timer   *time.Timer
	// firesAt is zero while the timer is not set.
	firesAt time.Time
}

func (a *alarms) Len() int           { return len(a.servers) }
func (a *alarms) Less(i, j int) bool { return a.servers[i].alarm.Before(a.servers[j].alarm) }

func (a *alarms) Swap(i, j int) {
	a.servers[i], a.servers[j] = a.servers[j], a.servers[i]
	a.servers[i].place, a.servers[j].place = i, j
}

func (a *alarms) Push(x any) {
	s, _ := x.(*server)
	s.place, a.servers = len(a.servers), append(a.servers, s)
}

func (a *alarms) Pop() any {
	last := len(a.servers) - 1
	s := a.servers[last]
	s.alarm, a.servers[last], a.servers = time.Time{}, nil, a.servers[:last]
	return s
}

// set replaces a server's alarm. The zero time is none.
func (a *alarms) set(s *server, at time.Time) {
	switch had := !s.alarm.IsZero(); {
	case had && at.IsZero():
		heap.Remove(a, s.place)
	case had:
		s.alarm = at
		heap.Fix(a, s.place)
	case !at.IsZero():
		s.alarm = at
		heap.Push(a, s)
	}
}

// lock takes the pacer's mutex, deals with the alarms that are due, and returns the time.
func (p *Pacer) lock() time.Time {
	p.mu.Lock()
	now := time.Now()
	for a := &p.alarms; a.Len() > 0 && !a.servers[0].alarm.After(now); {
		s, _ := heap.Pop(a).(*server)
		p.review(s, now)
	}
	return now
}

// unlock sets the timer for the earliest alarm, unless it will fire by then.
func (p *Pacer) unlock() {
	defer p.mu.Unlock()
	a := &p.alarms
	if a.Len() == 0 || !a.firesAt.IsZero() && !a.servers[0].alarm.Before(a.firesAt) {
		return
	}
	a.firesAt = a.servers[0].alarm
	if a.timer != nil {
		a.timer.Reset(time.Until(a.firesAt))
		return
	}
	a.timer = time.AfterFunc(time.Until(a.firesAt), func() {
		p.lock()
		defer p.unlock()
		a.firesAt = time.Time{}
	})
}
