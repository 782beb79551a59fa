package flow

import (
	"fmt"
	"slices"

	"github.com/urlflow/urlflow/core"
)

// BacklogBytes is what a URL counts towards its host's backlog: its length, and
// the most that is stored beside it.
func BacklogBytes(url string) int64 {
	const overhead = 40
	return int64(len(url)) + overhead
}

// state is the core's State on one value, which comes and goes whole with each call.
type state struct {
	batch core.Batch
	// host is as the messages spell it. It is what is stored, and goes into the rows.
	host string
	// entries get their ids when First returns them, so few ids need storing.
	entries []core.Entry
	newID   func() core.EntryID
	// bytes is the backlog, and limit the most that Append lets it be.
	bytes, limit int64

	// unreadable is an earlier value that could not be read. It is never dropped.
	unreadable []byte
	// damage says why, in the call that found it.
	damage error

	changed bool
	// settled entries have left the queue in this call.
	settled []core.EntryID
}

var _ core.State = (*state)(nil)

func (s *state) Batch() core.Batch     { return s.batch }
func (s *state) SetBatch(b core.Batch) { s.batch, s.changed = b, true }
func (s *state) Len() int              { return len(s.entries) }
func (s *state) Clear()                { s.SetBatch(core.Batch{}) }

func (s *state) Append(e core.Entry) error {
	if s.bytes+BacklogBytes(e.URL) > min(s.limit, MaxValueBytes-int64(len(s.unreadable))) {
		return fmt.Errorf("%w: %d URLs are waiting, and max_backlog is %d bytes", core.ErrBacklogFull, s.Len(), s.limit)
	}
	s.insert(e)
	return nil
}

func (s *state) insert(e core.Entry) {
	place := len(s.entries)
	for place > 0 && s.entries[place-1].Ready.After(e.Ready) {
		place--
	}
	e.ID = 0
	s.entries = slices.Insert(s.entries, place, e)
	s.bytes += BacklogBytes(e.URL)
	s.changed = true
}

func (s *state) First(n int) ([]core.Entry, error) {
	front := s.entries[:min(n, len(s.entries))]
	for i := range front {
		if front[i].ID == 0 {
			front[i].ID, s.changed = s.newID(), true
		}
	}
	return slices.Clone(front), nil
}

func (s *state) Remove(e core.Entry) error {
	i, err := s.settle(e.ID)
	if err == nil {
		s.removeAt(i)
	}
	return err
}

func (s *state) Requeue(e core.Entry) error {
	i, err := s.settle(e.ID)
	if err != nil {
		return err
	}
	e.ID = 0
	if e.Ready.Equal(s.entries[i].Ready) {
		s.entries[i] = e
		return nil
	}
	s.removeAt(i)
	s.insert(e)
	return nil
}

// settle notes that an id is spent, and returns its entry's place.
func (s *state) settle(id core.EntryID) (int, error) {
	i := slices.IndexFunc(s.entries, func(e core.Entry) bool { return e.ID == id })
	if i < 0 {
		return 0, fmt.Errorf("entry %d is not in the queue of %s", id, s.batch.Host)
	}
	s.settled, s.changed = append(s.settled, id), true
	return i, nil
}

func (s *state) removeAt(i int) {
	s.bytes -= BacklogBytes(s.entries[i].URL)
	// The entry is near the front, so that is the shorter end to move.
	copy(s.entries[1:], s.entries[:i])
	s.entries = s.entries[1:]
}
