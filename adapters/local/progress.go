package local

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/urlflow/urlflow/core"
)

// Progress is how far a folder has come.
type Progress struct {
	// Pending rows are queued and have no result.
	Pending int64
	// Outcomes counts the results in the folder, those of earlier runs too.
	Outcomes map[core.Outcome]int64
	// Reading is set while an input may have more rows.
	Reading bool
	Run     RunTotals
	// Busiest lists a few of the hosts in hand, those with most left to do first.
	Busiest []HostLoad
}

// RunTotals counts what this run has done.
type RunTotals struct {
	// Queued rows were new to the folder; Known ones were not, and were skipped.
	Queued, Known int64
	// Done counts results, and Failed those of them that are not OK.
	Done, Failed int64
	// Bytes is the size of the bodies.
	Bytes int64
}

// HostLoad is what is left to do for a host.
type HostLoad struct {
	Host    string
	Pending int
	// PausedUntil is in the future if the host is being left alone.
	PausedUntil time.Time
}

func newProgress(l ledger) *Progress {
	return &Progress{Pending: l.Pending, Outcomes: maps.Clone(l.Outcomes)}
}

// leaders keeps the first few of the hosts that it is shown.
type leaders struct {
	hosts []HostLoad
	order func(a, b HostLoad) int
}

func (l *leaders) consider(load HostLoad) {
	const kept = 8
	if place, _ := slices.BinarySearchFunc(l.hosts, load, l.order); place < kept {
		l.hosts = slices.Insert(l.hosts, place, load)
		l.hosts = l.hosts[:min(len(l.hosts), kept)]
	}
}

func mostPending(a, b HostLoad) int {
	return cmp.Or(cmp.Compare(b.Pending, a.Pending), cmp.Compare(a.Host, b.Host))
}

// publish makes the last commit's figures visible to other goroutines.
func (e *engine) publish() {
	progress := newProgress(e.folder.ledger)
	progress.Reading, progress.Run = e.reading, e.totals
	busiest := leaders{order: mostPending}
	for _, h := range e.hosts {
		if h.size > 0 {
			busiest.consider(HostLoad{Host: h.name, Pending: h.size, PausedUntil: h.batch.NotBefore})
		}
	}
	progress.Busiest = busiest.hosts
	e.progress.Store(progress)
}
