package local

import (
	"cmp"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

const (
	// maxBusiest is how many hosts are named.
	maxBusiest = 8
	// maxPausedHosts is how many paused hosts are kept in view.
	maxPausedHosts = 1 << 14
)

// Progress is how far a folder has come.
type Progress struct {
	// Store is how the folder keeps its bodies.
	Store string
	// Pending rows are queued and have no result.
	Pending int64
	// Outcomes counts the results in the folder, those of earlier runs too.
	Outcomes map[core.Outcome]int64
	// Reading is set while an input may have more rows.
	Reading bool
	// UnreadInputs have not been read to their end, in this run or an earlier one.
	UnreadInputs []string
	Run          RunTotals
	// Busiest lists a few of the hosts in hand, the one that needs longest first.
	Busiest     []results.HostLoad
	PausedHosts int
}

// RunTotals counts what this run has done.
type RunTotals struct {
	// Queued rows were new to the folder; Known ones were not, and were skipped.
	Queued, Known int64
	// Retried rows had failed, and were queued again.
	Retried int64
	// Done counts results.
	Done int64
	// Bytes is the size of the bodies.
	Bytes int64
}

// Done is the number of results in the folder.
func (p Progress) Done() (done int64) {
	for _, count := range p.Outcomes {
		done += count
	}
	return done
}

func newProgress(l pebblestate.Ledger) *Progress {
	return &Progress{Store: l.Store, Pending: l.Pending, Outcomes: l.Outcomes}
}

func (e *engine) progressOf(l pebblestate.Ledger) *Progress {
	progress := newProgress(l)
	progress.Reading, progress.UnreadInputs, progress.Run = e.reading, e.unread, e.totals
	return progress
}

// publish adds the hosts to a commit's figures, and puts them on the board.
func (e *engine) publish(progress *Progress) {
	now := time.Now()
	for name, h := range e.hosts {
		if h.Len() > 0 && h.Batch().NotBefore.After(now) && (len(e.paused) < maxPausedHosts || e.paused[name].Pending > 0) {
			e.paused[name] = h.load()
		} else if delete(e.paused, name); h.Len() > 0 {
			progress.Busiest = e.rank(progress.Busiest, results.HostLoad{Host: name, Pending: h.Len()}, now)
		}
	}
	for name, load := range e.paused {
		if load.PausedUntil.After(now) {
			progress.Busiest = e.rank(progress.Busiest, load, now)
		} else {
			delete(e.paused, name)
		}
	}
	progress.PausedHosts = len(e.paused)
	e.board.progress.Store(progress)
}

func (h *host) load() results.HostLoad {
	return results.HostLoad{Host: h.Name(), Pending: h.Len(), PausedUntil: h.Batch().NotBefore.UTC()}
}

// rank puts a host in its place among the busiest, if it has one.
func (e *engine) rank(busiest []results.HostLoad, load results.HostLoad, now time.Time) []results.HostLoad {
	needs := func(l results.HostLoad) float64 { return l.SecondsNeeded(now, e.config.Lanes.RateOf(l.Host)) }
	order := func(a, b results.HostLoad) int {
		return cmp.Or(cmp.Compare(needs(b), needs(a)), cmp.Compare(b.Pending, a.Pending), cmp.Compare(a.Host, b.Host))
	}
	if len(busiest) == maxBusiest {
		if order(load, busiest[maxBusiest-1]) > 0 {
			return busiest
		}
		busiest = busiest[:maxBusiest-1]
	}
	place, _ := slices.BinarySearchFunc(busiest, load, order)
	return slices.Insert(busiest, place, load)
}
