package local

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// maxBacklogs is how many of the hosts that are not in memory are kept in view.
const maxBacklogs = 1 << 14

// backlog is a host's work, and its rate when last seen: the one allowed, or reached if lower.
type backlog struct {
	results.HostLoad
	rate float64
}

func newBacklog(b core.Batch, size int, rate float64) backlog {
	return backlog{rate: rate, HostLoad: results.HostLoad{
		Host: b.Host, Pending: size, Due: b.Due,
		PausedUntil: b.NotBefore.UTC(), DownSince: b.Outage.Since.UTC(), WaitingUntil: b.Outage.Deadline.UTC(),
	}}
}

// ranked is a backlog with the time that it may take, at one moment.
type ranked struct {
	results.HostLoad
	seconds float64
}

func (b backlog) at(now time.Time) ranked { return ranked{b.HostLoad, b.SecondsNeeded(now, b.rate)} }

func longestFirst(a, b ranked) int {
	if a.seconds != b.seconds {
		return cmp.Compare(b.seconds, a.seconds)
	}
	return cmp.Or(cmp.Compare(b.Pending, a.Pending), cmp.Compare(a.Host, b.Host))
}

// backlogs remembers the hosts that need longest among those that are not in memory.
// They decide when the run ends, wherever their timers are in the index.
type backlogs struct {
	byHost map[string]backlog
	// bar is what a host must pass to be remembered, while there are very many.
	bar ranked
	// down counts those that are down, in view or not.
	down int
}

// forget is for a host that comes into memory.
func (l *backlogs) forget(b core.Batch) {
	delete(l.byHost, b.Host)
	if !b.Outage.Since.IsZero() {
		l.down--
	}
}

func (l *backlogs) remember(b backlog, now time.Time) {
	if b.Down() {
		l.down++
	}
	if len(l.byHost) >= maxBacklogs/2 && longestFirst(b.at(now), l.bar) > 0 {
		return
	}
	l.byHost[b.Host] = b
	if len(l.byHost) < maxBacklogs {
		return
	}
	all := make([]ranked, 0, len(l.byHost))
	for b := range maps.Values(l.byHost) {
		all = append(all, b.at(now))
	}
	slices.SortFunc(all, longestFirst)
	l.bar = all[maxBacklogs/2]
	for _, b := range all[maxBacklogs/2:] {
		delete(l.byHost, b.Host)
	}
}

// leaders keeps the first few of a ranking.
type leaders struct {
	count int
	list  []ranked
}

func (l *leaders) add(r ranked) {
	if len(l.list) == l.count {
		if longestFirst(r, l.list[l.count-1]) > 0 {
			return
		}
		l.list = l.list[:l.count-1]
	}
	place, _ := slices.BinarySearchFunc(l.list, r, longestFirst)
	l.list = slices.Insert(l.list, place, r)
}
