package pebblestate

import (
	"slices"

	"github.com/urlflow/urlflow/core"
)

const (
	// readAhead is how many more entries are read than were asked for.
	readAhead = 64
	// maxFrontBytes keeps rows with large columns from filling the memory.
	maxFrontBytes = 256 << 10
	// minFrontEntries keeps a host's downloads going, however large its rows.
	minFrontEntries = 4
)

// front is the first entries of a host's queue, in order and without gaps.
type front struct {
	entries []core.Entry
	bytes   int
}

func (f *front) full() bool { return f.bytes >= maxFrontBytes && len(f.entries) >= minFrontEntries }

func (f *front) push(e core.Entry) {
	f.entries = append(f.entries, e)
	f.bytes += weight(e)
}

// add takes a new entry if it belongs among those cached. whole says that they
// are all of the queue, so that the end is no gap.
func (f *front) add(e core.Entry, whole bool) {
	place := len(f.entries)
	for place > 0 && positionOf(e).before(positionOf(f.entries[place-1])) {
		place--
	}
	atEnd, roomy := place == len(f.entries), len(f.entries) < readAhead && !f.full()
	if atEnd && (!whole || !roomy) {
		return
	}
	f.entries = slices.Insert(f.entries, place, e)
	f.bytes += weight(e)
}

// trim bounds the cache, which grows when arrivals go before entries that are
// held for later. n entries are wanted.
func (f *front) trim(n int) {
	if keep := n + 2*readAhead; len(f.entries) > keep {
		for _, e := range f.entries[keep:] {
			f.bytes -= weight(e)
		}
		f.entries = slices.Clone(f.entries[:keep])
	}
}

// remove returns the entry with this id, which is near the start as a rule.
func (f *front) remove(id core.EntryID) (removed core.Entry, found bool) {
	i := slices.IndexFunc(f.entries, func(e core.Entry) bool { return e.ID == id })
	if i < 0 {
		return core.Entry{}, false
	}
	removed = f.entries[i]
	copy(f.entries[1:], f.entries[:i])
	f.entries[0], f.entries = core.Entry{}, f.entries[1:]
	f.bytes -= weight(removed)
	return removed, true
}

func weight(e core.Entry) int { return len(e.URL) + len(e.Meta) }
