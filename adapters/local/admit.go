package local

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/core"
)

// admit queues the rows that have been read and are new to the folder. They are
// marked as seen in the same commit, which is what makes a second run a resume.
func (e *engine) admit() error {
	if !e.reading {
		e.behindReader = false
		return nil
	}
	d := e.inbox.take(e.spareRows)
	e.spareRows, e.behindReader = d.rows, d.full()
	fresh, err := e.markSeen(d.rows)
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
		if err := e.batch.Delete(inputKey(key), nil); err != nil {
			return err
		}
	}
	e.reading, e.inputErr = !d.last, d.err
	return nil
}

// markSeen returns the indexes of the rows that had not been seen before.
func (s *state) markSeen(rows []row) (fresh []int32, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	order := make([]int32, len(rows))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(bytes.Compare(rows[a].id[:], rows[b].id[:]), cmp.Compare(a, b))
	})
	order = slices.CompactFunc(order, func(a, b int32) bool { return rows[a].id == rows[b].id })

	iter, err := s.batch.NewIter(filtered(seenPrefix))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	fresh = order[:0]
	for _, i := range order {
		s.key = appendSeenKey(s.key[:0], rows[i].id)
		if iter.SeekPrefixGE(s.key) {
			continue
		}
		if err := cmp.Or(iter.Error(), s.batch.Set(s.key, nil, nil)); err != nil {
			return nil, err
		}
		fresh = append(fresh, i)
	}
	return fresh, nil
}

func (e *engine) arrive(r row) error {
	if r.problem != "" {
		e.outbox.add("", core.Entry{URL: r.url, Meta: r.meta}, core.Result{Outcome: core.InvalidURL, Error: r.problem}, nil)
		return nil
	}
	h, err := e.host(r.host)
	if err != nil {
		return err
	}
	if err := e.config.Policy.URLArrived(e.ports(h), e.now, core.Arrival{Host: h.name, URL: r.url, Meta: r.meta}); err != nil {
		return err
	}
	if h.lane != nil {
		e.wakeups.add(h, true)
	}
	return h.saveTimer()
}
