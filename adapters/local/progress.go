package local

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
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
	Run     RunTotals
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
	// Done counts results, and Failed those of them that are not OK.
	Done, Failed int64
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

func newProgress(l ledger) *Progress {
	return &Progress{Store: l.Store, Pending: l.Pending, Outcomes: maps.Clone(l.Outcomes)}
}

// publish makes the last commit's figures visible to other goroutines, and from
// time to time to other processes.
func (e *engine) publish() error {
	now := time.Now()
	progress := newProgress(e.folder.ledger)
	progress.Reading, progress.Run = e.reading, e.totals

	for _, h := range e.hosts {
		if h.size > 0 && h.batch.NotBefore.After(now) && (len(e.paused) < maxPausedHosts || e.paused[h.name].Pending > 0) {
			e.paused[h.name] = h.load()
		} else if delete(e.paused, h.name); h.size > 0 {
			progress.Busiest = e.rank(progress.Busiest, results.HostLoad{Host: h.name, Pending: h.size}, now)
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
	e.progress.Store(progress)

	if e.ledger.Running && now.Before(e.nextStatus) {
		return nil
	}
	e.nextStatus = now.Add(results.StatusInterval)
	return e.writeStatus(progress, now)
}

// keepAlive shows, during a long step without commits, that the run has not been killed.
func (e *engine) keepAlive() error {
	if time.Now().Before(e.nextStatus) {
		return nil
	}
	return e.publish()
}

func (h *host) load() results.HostLoad {
	return results.HostLoad{Host: h.name, Pending: h.size, PausedUntil: h.batch.NotBefore.UTC()}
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

func (e *engine) writeStatus(progress *Progress, now time.Time) error {
	unread, err := e.db.unreadInputs()
	if err != nil {
		return err
	}
	text, err := json.Marshal(results.Status{
		UpdatedAt: now.UTC(), Running: e.ledger.Running, Done: progress.Done(), Pending: progress.Pending,
		UnreadInputs: unread, Hosts: progress.Busiest,
	})
	if err != nil {
		return err
	}
	// It is not synced: nothing depends on it, and the next run writes another.
	unsynced := func(...string) error { return nil }
	if err := durable.Replace(e.folder.status(), filepath.Join(e.folder.temp(), results.StatusFile), append(text, '\n'), unsynced); err != nil {
		return &faultError{"cannot write the status", err}
	}
	return nil
}
