package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// admit queues the rows that have been read and are new to the folder. They are
// marked as seen in the same commit, which is what makes a second run a resume.
func (e *engine) admit() error {
	if !e.reading {
		return nil
	}
	if e.commitIsFull() {
		return nil
	}
	d := e.inbox.take(e.spareRows)
	e.spareRows = d.rows
	e.ration.note(&d, e.now)
	fresh, err := e.state.MarkSeen(len(d.rows), func(i int32) *results.RowID { return &d.rows[i].id })
	if err != nil {
		return err
	}
	e.totals.Queued += int64(len(fresh))
	e.totals.Known += int64(len(d.rows) - len(fresh))

	slices.SortFunc(fresh, func(a, b int32) int {
		return cmp.Or(strings.Compare(d.rows[a].host, d.rows[b].host), cmp.Compare(a, b))
	})
	for _, i := range fresh {
		if err := e.arrive(d.rows[i]); err != nil {
			return err
		}
	}
	for _, key := range d.completed {
		if err := e.state.EndInput(key); err != nil {
			return err
		}
		e.unread = slices.DeleteFunc(slices.Clone(e.unread), func(unread string) bool { return unread == key })
	}
	e.reading, e.inputErr = !d.last, d.err
	return nil
}

func (e *engine) arrive(r row) error {
	if r.problem != "" {
		e.outbox.add("", lanes.Finished{Entry: core.Entry{URL: r.url, Meta: r.meta}, Result: core.Result{Outcome: core.InvalidURL, Error: r.problem}})
		return nil
	}
	h, err := e.host(r.host)
	if err != nil {
		return err
	}
	if err := e.config.Policy.URLArrived(h.ports(), e.now, core.Arrival{Host: h.Name(), URL: r.url, Meta: r.meta}); err != nil {
		return err
	}
	if h.lane != nil {
		e.wakeups.add(h, true)
	}
	return h.SaveTimer()
}
