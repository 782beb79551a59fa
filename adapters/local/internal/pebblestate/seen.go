package pebblestate

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/urlflow/urlflow/adapters/results"
)

// marks are the rows that one commit marks as seen. They stay out of the view, where
// keys in random order cost most and nothing scans them.
type marks struct {
	has map[results.RowID]struct{}
	// keys has the same rows. They join the other writes only at the cut.
	keys *pebble.Batch
}

func (m *marks) contains(id *results.RowID) bool {
	_, found := m.has[*id]
	return found
}

// sieve knows most rows that are new to a folder which began empty, and spares them a
// seek. It is a Bloom filter of 1 MiB, which fills up over the first millions of rows.
type sieve [1 << 17]uint64

// add reports whether the id may have been added before. A nil sieve knows nothing.
func (s *sieve) add(id *results.RowID) bool {
	if s == nil {
		return true
	}
	word, bits := &s[binary.BigEndian.Uint32(id[:])>>15], uint64(1)<<(id[4]%64)|1<<(id[5]%64)|1<<(id[6]%64)
	had := *word&bits == bits
	*word |= bits
	return had
}

// MarkSeen marks count rows, and returns in order the indexes of those that had not been seen before.
func (s *State) MarkSeen(count int, id func(i int32) *results.RowID) (fresh []int32, err error) {
	if count == 0 {
		return nil, nil
	}
	// Seeks are much cheaper in order. The start of an id is enough to give that.
	order := make([]uint64, count)
	for i := range order {
		order[i] = uint64(binary.BigEndian.Uint32(id(int32(i))[:]))<<32 | uint64(i)
	}
	slices.Sort(order)

	iter, err := s.db.NewIter(filtered(seenPrefix))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	if !s.marking {
		if s.marking = true; !iter.First() && iter.Error() == nil {
			s.sieve = new(sieve)
		}
	}
	isFresh := make([]bool, count)
	for _, place := range order {
		row := id(int32(place))
		s.key = appendSeenKey(s.key[:0], *row)
		if s.sieve.add(row) && (s.openMarks.contains(row) || s.cutMarks.contains(row) || iter.SeekPrefixGE(s.key)) {
			continue
		}
		if err := cmp.Or(iter.Error(), s.openMarks.keys.Set(s.key, nil, nil)); err != nil {
			return nil, err
		}
		s.openMarks.has[*row] = struct{}{}
		isFresh[int32(place)] = true
	}
	for i, is := range isFresh {
		if is {
			fresh = append(fresh, int32(i))
		}
	}
	return fresh, nil
}
