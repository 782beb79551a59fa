package local

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/core"
)

// state is the database as the open commit has changed it.
type state struct {
	db     *database
	ledger *ledger
	// batch is the open commit. Reads go through it, and so see its writes.
	batch *pebble.Batch
	// These last until the commit, since opening an iterator costs more than a seek.
	// headers does not see the open commit: a host that it has changed is in memory.
	headers, entries *pebble.Iterator
	// now is the time that the core is being called with.
	now time.Time

	hosts   map[string]*host
	changed []*host

	// timerCursor is where the search for due hosts goes on. The hosts before
	// it have been fired, and wake through their lanes.
	timerCursor []byte
	// nextTimer is the first trigger from the cursor on, or zero if there is none.
	nextTimer time.Time

	// Scratch space.
	key, value []byte
	view       []core.Entry
}

func newState(db *database, l *ledger) *state {
	return &state{
		db: db, ledger: l, batch: db.NewIndexedBatch(), hosts: map[string]*host{},
		timerCursor: []byte{timerPrefix}, nextTimer: stamp.Time(1),
	}
}

// host loads a host, or begins it.
func (s *state) host(name string) (_ *host, err error) {
	if h := s.hosts[name]; h != nil {
		return h, nil
	}
	h := &host{name: strings.Clone(name), state: s}
	if s.headers == nil {
		if s.headers, err = s.db.NewIter(filtered(hostPrefix)); err != nil {
			return nil, err
		}
	}
	s.key = append(append(s.key[:0], hostPrefix), name...)
	if h.stored = s.headers.SeekPrefixGE(s.key); h.stored {
		h.header, err = decodeHeader(h.name, s.headers.Value())
	}
	if err = cmp.Or(err, s.headers.Error()); err != nil {
		return nil, err
	}
	h.storedTrigger = stamp.Of(h.batch.Trigger)
	s.hosts[h.name] = h
	return h, nil
}

// queue returns an iterator over part of a host's queue, valid until the next call.
func (s *state) queue(host string, from position) (_ *pebble.Iterator, err error) {
	bounds := &pebble.IterOptions{LowerBound: appendQueueKey(nil, host, from), UpperBound: queueEnd(host)}
	if s.entries == nil {
		s.entries, err = s.batch.NewIter(bounds)
	} else {
		s.entries.SetOptions(bounds) // which also shows it the batch's new writes
	}
	return s.entries, err
}

func (s *state) closeIterators() (err error) {
	for _, iter := range []*pebble.Iterator{s.headers, s.entries} {
		if iter != nil {
			err = errors.Join(err, iter.Close())
		}
	}
	s.headers, s.entries = nil, nil
	return err
}

// moveTimer changes a host's trigger in the index; 0 stands for none.
func (s *state) moveTimer(host string, from, to int64) error {
	if from != 0 {
		if err := s.batch.SingleDelete(timerKey(from, host), nil); err != nil {
			return err
		}
	}
	if to == 0 {
		return nil
	}
	return s.batch.Set(s.expectTimer(host, to), nil, nil)
}

// expectTimer makes sure that the search for due hosts comes to this timer, and returns its key.
func (s *state) expectTimer(host string, trigger int64) []byte {
	key := timerKey(trigger, host)
	if bytes.Compare(key, s.timerCursor) < 0 {
		s.timerCursor = key
	}
	if s.nextTimer.IsZero() || trigger < stamp.Of(s.nextTimer) {
		s.nextTimer = stamp.Time(trigger)
	}
	return key
}

func (s *state) timerIsDue() bool { return !s.nextTimer.IsZero() && !s.nextTimer.After(s.now) }

// eachDueHost visits, earliest first, the hosts whose timers have come and that
// it has not visited for that timer, for as long as more says so.
func (s *state) eachDueHost(more func() bool, visit func(h *host, trigger time.Time) error) (err error) {
	if !s.timerIsDue() || !more() {
		return nil
	}
	iter, err := s.batch.NewIter(&pebble.IterOptions{LowerBound: s.timerCursor, UpperBound: []byte{timerPrefix + 1}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()

	// The iterator does not see the timers that visit arms; moveTimer notes those.
	s.nextTimer = time.Time{}
	for iter.First(); iter.Valid(); iter.Next() {
		trigger, name, err := decodeTimerKey(iter.Key())
		if err != nil {
			return err
		}
		if trigger.After(s.now) || !more() {
			if s.nextTimer.IsZero() || trigger.Before(s.nextTimer) {
				s.nextTimer = trigger
			}
			return nil
		}
		s.timerCursor = append(slices.Clone(iter.Key()), 0)
		h, err := s.host(name)
		if err == nil {
			err = visit(h, trigger)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commit makes the changes durable, and opens the next commit.
func (s *state) commit() error {
	if err := s.closeIterators(); err != nil {
		return err
	}
	slices.SortFunc(s.changed, func(a, b *host) int { return strings.Compare(a.name, b.name) })
	for _, h := range s.changed {
		if err := h.save(); err != nil {
			return err
		}
	}
	clear(s.changed)
	s.changed = s.changed[:0]

	value, err := json.Marshal(s.ledger)
	if err != nil {
		return err
	}
	if err := s.batch.Set(ledgerKey(), value, nil); err != nil {
		return err
	}
	if err := s.db.commit(s.batch); err != nil {
		return err
	}
	s.batch.Reset()
	return nil
}
