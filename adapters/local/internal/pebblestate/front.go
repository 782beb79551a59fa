package pebblestate

import (
	"slices"

	"github.com/urlflow/urlflow/core"
)

const (
	// readAhead is how many more entries are read than were asked for.
	readAhead = 64
	// maxFrontBytes bounds one host's cache, and maxCachedBytes those of all hosts.
	maxFrontBytes, maxCachedBytes = 256 << 10, 32 << 20
	// smallFrontBytes is a host's bound once half of that is used. Silent hosts hold
	// on to their entries, and a few hundred would otherwise leave no room for others.
	smallFrontBytes = 4 << 10
	// minFrontEntries keeps a host's downloads going, however large its rows.
	minFrontEntries = 4
	// A Meta longer than maxCachedMeta stays on the disk until its result is made.
	// metaOnDisk, which is no JSON, takes its place.
	maxCachedMeta, metaOnDisk = 256, "\x00"
)

// front is the first entries of a host's queue, in order and without gaps.
type front struct {
	entries []core.Entry
	bytes   int
	// total counts the bytes of all hosts.
	total *int
}

func (f *front) grow(bytes int) {
	f.bytes += bytes
	*f.total += bytes
}

func (f *front) clear() {
	f.grow(-f.bytes)
	f.entries = nil
}

func (f *front) full() bool {
	limit := maxFrontBytes
	if *f.total >= maxCachedBytes/2 {
		limit = smallFrontBytes
	}
	return f.bytes >= limit && len(f.entries) >= minFrontEntries
}

func (f *front) push(e core.Entry) {
	f.entries = append(f.entries, e)
	f.grow(weight(e))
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
	if len(e.Meta) > maxCachedMeta {
		e.Meta = metaOnDisk
	}
	f.entries = slices.Insert(f.entries, place, e)
	f.grow(weight(e))
}

// trim bounds the cache, which grows when arrivals go before entries that are
// held for later. n entries are wanted.
func (f *front) trim(n int) {
	if keep := n + 2*readAhead; len(f.entries) > keep {
		for _, e := range f.entries[keep:] {
			f.grow(-weight(e))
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
	f.grow(-weight(removed))
	return removed, true
}

func weight(e core.Entry) int { return len(e.URL) + len(e.Meta) + len(e.Resume) }
