package local

import (
	"maps"
	"slices"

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

	if err := e.arriveAll(d.rows, fresh); err != nil {
		return err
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

// arriveAll goes host by host in the order of their keys, which makes reads and writes cheap.
func (e *engine) arriveAll(rows []row, fresh []int32) error {
	byHost := map[string][]*row{}
	for _, i := range fresh {
		byHost[rows[i].host] = append(byHost[rows[i].host], &rows[i])
	}
	for _, name := range slices.Sorted(maps.Keys(byHost)) {
		if err := e.arrive(byHost[name]...); err != nil {
			return err
		}
	}
	return nil
}

// arrive takes rows of one host, or bad ones.
func (e *engine) arrive(rows ...*row) error {
	if rows[0].problem != "" {
		for _, r := range rows {
			e.outbox.add("", lanes.Finished{Entry: core.Entry{URL: r.url, Meta: r.meta}, Result: core.Result{Outcome: core.InvalidURL, Error: r.problem}})
		}
		return nil
	}
	h, err := e.host(rows[0].host)
	if err != nil {
		return err
	}
	ports := h.ports()
	for _, r := range rows {
		if err := e.config.Policy.URLArrived(ports, e.now, core.Arrival{Host: h.Name(), URL: r.url, Meta: r.meta}); err != nil {
			return err
		}
	}
	if h.lane != nil {
		e.wakeups.add(h, true)
	}
	return h.SaveTimer()
}
