package flowsim

import (
	"cmp"
	"fmt"
	"slices"
)

type message struct {
	id, key string
	payload []byte
}

type timer struct {
	id, stream, key string
	trigger         uint64
}

func (m message) size() int { return len(m.id) + len(m.key) + len(m.payload) }
func (t timer) size() int   { return len(t.id) + len(t.stream) + len(t.key) + 8 }

type stateID struct{ name, key string }

// batch is the input of one epoch.
type batch struct {
	messages []message
	timers   []timer
	states   map[stateID][]byte
	// full says that more messages are waiting.
	full bool
}

func (b batch) keys() map[string]bool {
	keys := map[string]bool{}
	for _, m := range b.messages {
		keys[m.key] = true
	}
	for _, t := range b.timers {
		keys[t.key] = true
	}
	return keys
}

// store is what is committed for one partition. It outlives every job.
type store struct {
	input []message
	// timers are in the order of firing: by trigger, then by age.
	timers   []timer
	states   map[stateID][]byte
	timerIDs int
}

// peek returns the next batch, with the timers that are due at clock. It removes nothing.
func (s *store) peek(clock uint64, l limits) batch {
	due := slices.IndexFunc(s.timers, func(t timer) bool { return t.trigger > clock })
	if due < 0 {
		due = len(s.timers)
	}
	b := batch{messages: head(s.input, l), timers: head(s.timers[:due], l), states: map[stateID][]byte{}}
	b.full = len(b.messages) < len(s.input)
	keys := b.keys()
	for id, value := range s.states {
		if keys[id.key] {
			b.states[id] = value
		}
	}
	return b
}

func head[T interface{ size() int }](items []T, l limits) []T {
	n := 0
	for bytes := 0; n < min(len(items), l.BatchRows) && bytes < l.BatchBytes; n++ {
		bytes += items[n].size()
	}
	return slices.Clone(items[:n])
}

// commit consumes a batch and applies its changes. After an error the store is of no further use.
func (s *store) commit(b batch, c changes, l limits) error {
	s.input = s.input[len(b.messages):]
	for id, value := range c.states {
		s.states[id] = value
		if value == nil {
			delete(s.states, id)
		}
	}

	fired := map[string]bool{}
	for _, t := range b.timers {
		fired[t.id] = true
	}
	s.timers = slices.DeleteFunc(s.timers, func(t timer) bool { return fired[t.id] })
	pending := map[timer]bool{}
	for _, t := range s.timers {
		t.id = ""
		pending[t] = true
	}
	s.arm(slices.DeleteFunc(slices.Clone(c.timers), func(t timer) bool {
		merges := pending[t]
		pending[t] = true
		return merges
	})...)

	bytes := 0
	for _, t := range s.timers {
		bytes += t.size()
	}
	if len(s.timers) > l.Timers || bytes > l.TimerBytes {
		return jobFails("the timer store holds %d timers of %d bytes", len(s.timers), bytes)
	}
	return nil
}

// arm adds timers under new ids, and merges none.
func (s *store) arm(timers ...timer) {
	for _, t := range timers {
		s.timerIDs++
		t.id = fmt.Sprintf("%016x-%s:0", s.timerIDs, t.stream)
		s.timers = append(s.timers, t)
	}
	slices.SortStableFunc(s.timers, func(a, b timer) int { return cmp.Compare(a.trigger, b.trigger) })
}
