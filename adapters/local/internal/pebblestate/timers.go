package pebblestate

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
)

// NextTimer is the first trigger that [State.EachDueHost] has not visited, or zero.
func (s *State) NextTimer() time.Time { return s.nextTimer }

// TimerIsDue reports whether [State.EachDueHost] may have a host to visit.
func (s *State) TimerIsDue(now time.Time) bool {
	return !s.nextTimer.IsZero() && !s.nextTimer.After(now)
}

// EachDueHost visits, earliest first, the hosts whose timers have come and that
// it has not visited for that timer, for as long as more says so.
func (s *State) EachDueHost(now time.Time, more func() bool, visit func(host string, trigger time.Time) error) (err error) {
	if !s.TimerIsDue(now) || !more() {
		return nil
	}
	iter, err := s.view.NewIter(&pebble.IterOptions{LowerBound: s.timerCursor, UpperBound: []byte{timerPrefix + 1}})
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
		if trigger.After(now) || !more() {
			if s.nextTimer.IsZero() || trigger.Before(s.nextTimer) {
				s.nextTimer = trigger
			}
			return nil
		}
		s.timerCursor = append(slices.Clone(iter.Key()), 0)
		if err := visit(name, trigger); err != nil {
			return err
		}
	}
	return nil
}

// moveTimer changes a host's trigger in the index; 0 stands for none.
func (s *State) moveTimer(host string, from, to int64) error {
	if from != 0 {
		if err := s.deleteOnce(timerKey(from, host)); err != nil {
			return err
		}
	}
	if to == 0 {
		return nil
	}
	return s.set(s.expectTimer(host, to), nil)
}

// expectTimer makes sure that the search for due hosts comes to this timer, and returns its key.
func (s *State) expectTimer(host string, trigger int64) []byte {
	key := timerKey(trigger, host)
	if bytes.Compare(key, s.timerCursor) < 0 {
		s.timerCursor = key
	}
	if s.nextTimer.IsZero() || trigger < stamp.Of(s.nextTimer) {
		s.nextTimer = stamp.Time(trigger)
	}
	return key
}
