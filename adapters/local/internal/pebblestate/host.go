package pebblestate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/core"
)

// Host is the core's State for one host.
type Host struct {
	name  string
	state *State
	header
	// front caches the start of the queue.
	front front
	// storedTrigger is the host's place in the timer index, or 0.
	storedTrigger int64
	// stored is set while the database has its header.
	stored, changed bool
	removed         []core.EntryID
}

var _ core.State = (*Host)(nil)

// Name is the host's.
func (h *Host) Name() string { return h.name }

// Changed reports whether the host has changed since the last cut.
func (h *Host) Changed() bool { return h.changed }

// TakeRemoved returns the entries that have left the queue since its last call.
func (h *Host) TakeRemoved() []core.EntryID {
	removed := h.removed
	h.removed = nil
	return removed
}

// Batch implements [core.State].
func (h *Host) Batch() core.Batch { return h.batch }

// Len implements [core.State].
func (h *Host) Len() int { return h.size }

// SetBatch implements [core.State].
func (h *Host) SetBatch(b core.Batch) {
	if b != h.batch {
		h.batch = b
		h.touch()
	}
}

// Clear implements [core.State].
func (h *Host) Clear() {
	h.header = header{}
	h.front.clear()
	h.touch()
}

func (h *Host) touch() {
	if !h.changed {
		h.changed = true
		h.state.changed = append(h.state.changed, h)
	}
}

// Append implements [core.State].
func (h *Host) Append(e core.Entry) error {
	s := h.state
	s.LastID++
	s.Pending++
	e.ID = s.LastID
	place := positionOf(e)
	if h.size == 0 || place.ready < h.floor {
		h.floor = place.ready
	}
	h.front.add(e, len(h.front.entries) == h.size)
	h.size++
	h.touch()
	s.key, s.value = appendQueueKey(s.key[:0], h.name, place), appendEntry(s.value[:0], e)
	return s.set(s.key, s.value)
}

// First implements [core.State].
func (h *Host) First(n int) ([]core.Entry, error) {
	n = min(n, h.size)
	h.front.trim(n)
	if len(h.front.entries) < n && !h.front.full() {
		if err := h.refill(n + readAhead); err != nil {
			return nil, err
		}
	}
	s := h.state
	s.first = append(s.first[:0], h.front.entries[:min(n, len(h.front.entries))]...)
	return s.first, nil
}

// refill reads on from the end of the cache, until that has n entries.
func (h *Host) refill(n int) error {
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
		entry, err := decodeEntry(iter.Key(), iter.Value(), maxCachedMeta)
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

// Meta returns the whole Meta of an entry that First returned and that is still queued.
func (h *Host) Meta(e core.Entry) (string, error) {
	if e.Meta != metaOnDisk {
		return e.Meta, nil
	}
	i := slices.IndexFunc(h.front.entries, func(cached core.Entry) bool { return cached.ID == e.ID })
	if i < 0 {
		return "", errCorrupt
	}
	s := h.state
	s.key = appendQueueKey(s.key[:0], h.name, positionOf(h.front.entries[i]))
	value, closer, err := s.view.Get(s.key)
	if err != nil {
		return "", err
	}
	e, err = decodeEntry(s.key, value, math.MaxInt)
	return e.Meta, cmp.Or(err, closer.Close())
}

// Remove implements [core.State].
func (h *Host) Remove(e core.Entry) error {
	if cached := h.front.entries; len(cached) > 0 {
		h.floor = stamp.Of(cached[0].Ready)
	}
	stored, found := h.front.remove(e.ID)
	if !found {
		return fmt.Errorf("entry %d is not at the front of the queue of %s", e.ID, h.name)
	}
	h.size--
	h.removed = append(h.removed, e.ID)
	h.touch()
	s := h.state
	s.Pending--
	s.key = appendQueueKey(s.key[:0], h.name, positionOf(stored))
	return s.deleteOnce(s.key)
}

// Requeue implements [core.State].
func (h *Host) Requeue(e core.Entry) (err error) {
	if e.Meta, err = h.Meta(e); err != nil {
		return err
	}
	if err := h.Remove(e); err != nil {
		return err
	}
	return h.Append(e)
}

// Unload ends the use of a host whose changes are committed. [State.EachDueHost]
// will visit its timer, even if it has before.
func (h *Host) Unload() {
	h.front.clear()
	if h.size > 0 {
		h.state.expectTimer(h.name, h.storedTrigger)
	}
}

// SaveTimer moves the host to its place in the timer index.
func (h *Host) SaveTimer() error {
	trigger := stamp.Of(h.batch.Trigger)
	if trigger == h.storedTrigger {
		return nil
	}
	stale := h.storedTrigger
	h.storedTrigger = trigger
	return h.state.moveTimer(h.name, stale, trigger)
}

// save adds the host's header and timer to the open commit.
func (h *Host) save() error {
	h.changed = false
	if err := h.SaveTimer(); err != nil {
		return err
	}
	s := h.state
	wasStored := h.stored
	if h.stored = h.size > 0; !h.stored {
		if !wasStored {
			return nil
		}
		return s.delete(hostKey(h.name))
	}
	s.value = appendHeader(s.value[:0], h.header)
	return s.set(hostKey(h.name), s.value)
}
