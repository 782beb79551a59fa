package local

import (
	"fmt"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/adapters/lanes"
	"github.com/urlflow/urlflow/core"
)

// host is the core's State and Timers for one host. It stays in memory while it
// has a lane or uncommitted changes.
type host struct {
	name  string
	state *state
	header
	// front caches the start of the queue.
	front front
	// storedTrigger is the host's place in the timer index, or 0.
	storedTrigger int64
	// stored is set while the database has its header.
	stored, changed bool

	// lane is nil until a timer fires.
	lane *lanes.Lane
	// settled entries have left the queue; their downloads are released after the commit.
	settled []core.EntryID
}

var (
	_ core.State  = (*host)(nil)
	_ core.Timers = (*host)(nil)
)

func (h *host) Batch() core.Batch { return h.batch }
func (h *host) Len() int          { return h.size }

func (h *host) SetBatch(b core.Batch) {
	h.batch = b
	h.touch()
}

func (h *host) Clear() {
	h.header, h.front = header{}, front{}
	h.touch()
}

func (h *host) touch() {
	if !h.changed {
		h.changed = true
		h.state.changed = append(h.state.changed, h)
	}
}

func (h *host) Append(e core.Entry) error {
	s := h.state
	s.ledger.LastID++
	s.ledger.Pending++
	e.ID = s.ledger.LastID
	place := positionOf(e)
	if h.size == 0 || place.ready < h.floor {
		h.floor = place.ready
	}
	h.front.add(e, len(h.front.entries) == h.size)
	h.size++
	h.touch()
	s.key, s.value = appendQueueKey(s.key[:0], h.name, place), appendEntry(s.value[:0], e)
	return s.batch.Set(s.key, s.value, nil)
}

func (h *host) First(n int) ([]core.Entry, error) {
	n = min(n, h.size)
	h.front.trim(n)
	if len(h.front.entries) < n && !h.front.full() {
		if err := h.refill(n + readAhead); err != nil {
			return nil, err
		}
	}
	s := h.state
	s.view = append(s.view[:0], h.front.entries[:min(n, len(h.front.entries))]...)
	return s.view, nil
}

// refill reads on from the end of the cache, until that has n entries.
func (h *host) refill(n int) error {
	from := position{ready: h.floor}
	if cached := h.front.entries; len(cached) > 0 {
		from = positionOf(cached[len(cached)-1])
		from.id++
	}
	iter, err := h.state.queue(h.name, from)
	if err != nil {
		return err
	}
	for iter.First(); iter.Valid() && len(h.front.entries) < n && !h.front.full(); iter.Next() {
		entry, err := decodeEntry(iter.Key(), iter.Value())
		if err != nil {
			return err
		}
		h.front.push(entry)
	}
	if err := iter.Error(); err != nil {
		return err
	}
	if len(h.front.entries) == 0 {
		return errCorrupt
	}
	return nil
}

func (h *host) Remove(e core.Entry) error {
	if cached := h.front.entries; len(cached) > 0 {
		h.floor = stamp.Of(cached[0].Ready)
	}
	stored, found := h.front.remove(e.ID)
	if !found {
		return fmt.Errorf("entry %d is not at the front of the queue of %s", e.ID, h.name)
	}
	h.size--
	h.settled = append(h.settled, e.ID)
	h.touch()
	s := h.state
	s.ledger.Pending--
	s.key = appendQueueKey(s.key[:0], h.name, positionOf(stored))
	// The key was set once, so the two can cancel out without leaving a tombstone.
	return s.batch.SingleDelete(s.key, nil)
}

func (h *host) Requeue(e core.Entry) error {
	if err := h.Remove(e); err != nil {
		return err
	}
	return h.Append(e)
}

// Arm leaves the index to [host.save], which keeps only the last timer. A host
// that is downloading keeps its place there, since its lane wakes it. One that
// its lane turned away goes to the back, behind the hosts that are waiting.
func (h *host) Arm(at time.Time) (time.Time, error) {
	now, trigger := h.state.now, h.batch.Trigger
	if !at.After(now) && h.due() && !trigger.IsZero() && h.lane != nil && h.lane.Busy() {
		return trigger, nil
	}
	return at, nil
}

// due reports whether the host has work that needs no waiting for.
func (h *host) due() bool { return h.size > 0 && !h.batch.Trigger.After(h.state.now) }

// saveTimer moves the host to its place in the timer index.
func (h *host) saveTimer() error {
	trigger := stamp.Of(h.batch.Trigger)
	if trigger == h.storedTrigger {
		return nil
	}
	stale := h.storedTrigger
	h.storedTrigger = trigger
	return h.state.moveTimer(h.name, stale, trigger)
}

// save adds the host's header and timer to the open commit.
func (h *host) save() error {
	h.changed = false
	if err := h.saveTimer(); err != nil {
		return err
	}
	s := h.state
	wasStored := h.stored
	if h.stored = h.size > 0; !h.stored {
		if !wasStored {
			return nil
		}
		return s.batch.Delete(hostKey(h.name), nil)
	}
	s.value = appendHeader(s.value[:0], h.header)
	return s.batch.Set(hostKey(h.name), s.value, nil)
}
