package lanes

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// stallAfter is how long a lane gets nowhere before it gives up its place.
	stallAfter = time.Second
	// timeSlice is how long a lane keeps its place while others wait for one.
	timeSlice = time.Minute

	// One place in urgentShare is for the lanes whose backlogs take longest, if that
	// is at least minUrgentSeconds. Those decide when the work ends, so they never wait
	// for a place and never give theirs up.
	urgentShare, minUrgentSeconds = 32, 30
	// nominalRate stands in for one that is unlimited.
	nominalRate = 20
	// A lane displaces an urgent one if it needs this many times as long.
	displacement = 1.25

	// extraWorkersPerPlace bounds the downloads beyond each lane's first.
	extraWorkersPerPlace = 4
)

// places is the part of a [Pool] that says which lanes may download.
type places struct {
	// active counts the lanes that have workers, and stalled those of them that only wait.
	active, stalled atomic.Int64
	extraWorkers    atomic.Int64
	lastRefusal     atomic.Int64 // Unix nanoseconds

	// mu is taken after a lane's.
	mu sync.Mutex
	// urgent has the seconds that each urgent lane needs.
	urgent map[*Lane]float64
}

// HasRoom reports whether an idle lane would accept work.
func (p *Pool) HasRoom() bool { return p.hasPlace() && !p.Saturated() }

func (p *Pool) hasPlace() bool {
	config := p.config.Load()
	over := p.active.Load() - int64(max(config.MaxActive, 1))
	return over < 0 || over < min(p.stalled.Load(), int64(config.MaxStalled)) && (config.Crowded == nil || !config.Crowded())
}

// NoteWaiting says that a host is waiting for room, so that lanes take turns.
func (p *Pool) NoteWaiting() { p.lastRefusal.Store(time.Now().UnixNano()) }

// contended reports whether a lane was lately turned away.
func (p *Pool) contended(now time.Time) bool {
	return now.Sub(time.Unix(0, p.lastRefusal.Load())) < lookahead
}

func (p *Pool) takeExtraWorker() bool {
	if p.extraWorkers.Add(1) <= extraWorkersPerPlace*int64(max(p.config.Load().MaxActive, 1)) {
		return true
	}
	p.extraWorkers.Add(-1)
	return false
}

func secondsNeeded(backlog int, rate float64) float64 {
	return float64(backlog) / cmp.Or(rate, nominalRate)
}

// Urgent reports whether an idle lane with this backlog would accept work although
// there is no place.
func (p *Pool) Urgent(host string, backlog int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, qualifies := p.urgentPlace(secondsNeeded(backlog, p.config.Load().RateOf(host)))
	return qualifies && !p.Saturated()
}

// urgentPlace reports whether a need is among the longest, and whom it displaces, if anyone.
func (p *Pool) urgentPlace(seconds float64) (displaced *Lane, qualifies bool) {
	if seconds < minUrgentSeconds || len(p.urgent) < p.config.Load().MaxActive/urgentShare {
		return nil, seconds >= minUrgentSeconds
	}
	least := seconds / displacement
	for l, needs := range p.urgent {
		if needs < least {
			displaced, least = l, needs
		}
	}
	return displaced, displaced != nil
}

// rank makes a lane urgent if it qualifies. It stays so until it is displaced or idle.
func (p *Pool) rank(l *Lane, seconds float64) {
	if seconds < minUrgentSeconds && !l.urgent.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !l.urgent.Load() {
		displaced, qualifies := p.urgentPlace(seconds)
		if !qualifies {
			return
		}
		if displaced != nil {
			displaced.urgent.Store(false)
			delete(p.urgent, displaced)
		}
	}
	l.urgent.Store(true)
	p.urgent[l] = seconds
}

func (p *Pool) unrank(l *Lane) {
	if l.urgent.Load() {
		p.mu.Lock()
		defer p.mu.Unlock()
		l.urgent.Store(false)
		delete(p.urgent, l)
	}
}

// The methods below need the lane's mutex, except for checkStall.

// mayAccept reports whether the lane has a place, or can take one.
func (l *Lane) mayAccept(now time.Time) bool {
	switch idle := l.workers == 0; {
	case l.urgent.Load():
		l.yielding = false
	case l.yielding || !idle && now.Sub(l.activeSince) > timeSlice && l.pool.contended(now):
		// It refuses until it has run dry, and once more, so that another takes its place.
		l.yielding = !idle
		return false
	case idle && !l.pool.hasPlace():
		l.pool.NoteWaiting()
		return false
	}
	return true
}

func (l *Lane) takePlace() {
	l.pool.active.Add(1)
	l.activeSince = time.Now()
	if l.stallTimer == nil {
		l.stallTimer = time.AfterFunc(stallAfter, l.checkStall)
	} else {
		l.stallTimer.Reset(stallAfter)
	}
	l.movedAt, l.ended = l.activeSince, 0
}

func (l *Lane) leavePlace() {
	l.moved()
	l.stallTimer.Stop()
	l.pool.active.Add(-1)
	l.pool.unrank(l)
}

// moved notes that a download was admitted or has ended.
func (l *Lane) moved() {
	l.movedAt = time.Now()
	if l.stalled {
		l.stalled = false
		l.pool.stalled.Add(-1)
		l.stallTimer.Reset(stallAfter)
	}
}

func (l *Lane) checkStall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch left := stallAfter - time.Since(l.movedAt); {
	case l.workers == 0 || l.stalled:
	case left > 0:
		l.stallTimer.Reset(left)
	default:
		l.stalled = true
		l.pool.stalled.Add(1)
	}
}
