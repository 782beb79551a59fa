package local

import (
	"time"

	"github.com/urlflow/urlflow/adapters/internal/spool"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

const (
	// maxBusiest is how many hosts are named.
	maxBusiest = 8
	// maxIdleLeaders is how many of the longest backlogs are offered an urgent place at a time.
	maxIdleLeaders = 64
)

// Progress is how far a folder has come.
type Progress struct {
	// Store is how the folder keeps its bodies.
	Store string
	// Pending rows are queued and have no result.
	Pending int64
	// Outcomes counts the results in the folder, those of earlier runs too.
	Outcomes map[core.Outcome]int64
	// Failures counts those that are not ok, by status too. In a folder that an older release
	// began, some may be missing.
	Failures map[Failure]int64
	// Repeats counts the results that flow collect added beside another of the same row.
	// A folder with any refuses a [Redo].
	Repeats int64
	// Reading is set while an input may have more rows.
	Reading bool
	// UnreadInputs have not been read to their end, in this run or an earlier one.
	UnreadInputs []string
	Run          RunTotals
	// Busiest lists a few of the hosts with work, the one that may take longest first.
	Busiest []results.HostLoad
	// SlowestSeconds is how long that one needs.
	SlowestSeconds         float64
	PausedHosts, DownHosts int
	// Writing is set while a write to the disk is taking long. WritingBytes is the size of its bodies.
	Writing      bool
	WritingBytes int64
	Traffic      Traffic
}

// Failure is an outcome and its status.
type Failure = pebblestate.Failure

// Traffic is a look at the bodies that are arriving.
type Traffic = spool.Traffic

// Transfer is how far one of them has come.
type Transfer = spool.Transfer

// RunTotals counts what this run has done.
type RunTotals struct {
	// Queued rows were new to the folder; Known ones were not, and were skipped.
	Queued, Known int64
	// Retried rows had a result, and were queued again.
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
	return &Progress{Store: l.Store, Pending: l.Pending, Outcomes: l.Outcomes, Failures: l.Failures, Repeats: l.Repeats}
}

func (e *engine) progressOf(l pebblestate.Ledger) *Progress {
	progress := newProgress(l)
	progress.Reading, progress.UnreadInputs, progress.Run = e.reading, e.unread, e.totals
	return progress
}

// survey is a look at all the hosts that are in view.
type survey struct {
	at      time.Time
	reading bool

	busiest        []results.HostLoad
	slowestSeconds float64
	paused, down   int
	// idle has the longest backlogs that are due and not being downloaded.
	idle []ranked
}

// publish adds the hosts to a commit's figures, and puts them on the board.
func (e *engine) publish(progress *Progress) {
	// Commits come much faster than usual while a list is read.
	if e.now.Sub(e.survey.at).Abs() >= commitInterval/2 || e.survey.reading != progress.Reading || !e.ledger.Running {
		e.survey = e.surveyHosts()
		e.survey.reading = progress.Reading
	}
	s := &e.survey
	progress.Busiest, progress.SlowestSeconds = s.busiest, s.slowestSeconds
	progress.PausedHosts, progress.DownHosts = s.paused, s.down
	e.board.progress.Store(progress)
}

func (e *engine) surveyHosts() survey {
	s, now := survey{at: e.now, down: e.backlogs.down}, e.now
	busiest, idle := leaders{count: maxBusiest}, leaders{count: maxIdleLeaders}
	visit := func(b backlog, downloading bool) {
		r := b.at(now)
		busiest.add(r)
		if !downloading && !b.Due.After(now) {
			idle.add(r)
		}
		s.slowestSeconds = max(s.slowestSeconds, r.seconds)
		if b.PausedUntil.After(now) {
			s.paused++
		}
	}
	for _, h := range e.hosts {
		if h.Len() == 0 {
			continue
		}
		b := e.backlogOf(h.Batch(), h.Len())
		downloading := h.lane != nil && h.lane.Busy()
		if downloading {
			b.rate = h.lane.Reached(b.rate)
		}
		visit(b, downloading)
		if b.Down() {
			s.down++
		}
	}
	for _, b := range e.backlogs.byHost {
		visit(b, false)
	}
	for _, r := range busiest.list {
		if !r.PausedUntil.After(now) {
			r.PausedUntil = time.Time{}
		}
		s.busiest = append(s.busiest, r.HostLoad)
	}
	s.idle = idle.list
	return s
}

func (e *engine) backlogOf(b core.Batch, size int) backlog {
	return newBacklog(b, size, e.config.Lanes.RateOf(b.Host))
}
