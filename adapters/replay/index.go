package replay

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"sort"
)

// maxRecords keeps the index within about 4 GiB.
const maxRecords = 75_000_000

// index finds records by their names. It keeps only 32 bits of a name, so whoever
// reads a record that it gives has to check that it has that name.
type index struct {
	files  []string
	places []place
	// keys have a name's hash in their upper half, and the number of a place in the lower.
	keys []uint64
	seed maphash.Seed
}

// place is where a record is, and what has to be known before it is read.
type place struct {
	location
	file    int32
	revisit bool
	// notGET is set if the request beside it has another method.
	notGET bool
	// ours is set if urlflow wrote it.
	ours bool
}

func (p place) isBefore(other place) bool {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.member, other.member), cmp.Compare(p.skip, other.skip)) < 0
}

func newIndex() *index { return &index{seed: maphash.MakeSeed()} }

func (x *index) hash(n name) uint64 { return maphash.Comparable(x.seed, n) &^ math.MaxUint32 }

func (x *index) add(at place, names []name) {
	for _, n := range names {
		x.keys = append(x.keys, x.hash(n)|uint64(len(x.places)))
	}
	x.places = append(x.places, at)
}

// dropMember takes back the last places, as far as they are in that gzip member.
func (x *index) dropMember(file int32, member int64) {
	for last := len(x.places) - 1; last >= 0 && x.places[last].file == file && x.places[last].member == member; last-- {
		x.places = x.places[:last]
	}
	for last := len(x.keys) - 1; last >= 0 && int(uint32(x.keys[last])) >= len(x.places); last-- {
		x.keys = x.keys[:last]
	}
}

// seal comes after the last add and before the first find.
func (x *index) seal() { slices.Sort(x.keys) }

// find gives the places that may have a name, the last first.
func (x *index) find(n name) iter.Seq[place] {
	return func(yield func(place) bool) {
		hash := x.hash(n)
		end := sort.Search(len(x.keys), func(i int) bool { return x.keys[i] > hash|math.MaxUint32 })
		for _, key := range slices.Backward(x.keys[:end]) {
			if key < hash || !yield(x.places[uint32(key)]) {
				return
			}
		}
	}
}
