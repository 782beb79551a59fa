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
	isFresh := make([]bool, count)
	for _, place := range order {
		row := id(int32(place))
		s.key = appendSeenKey(s.key[:0], *row)
		if s.openMarks.contains(row) || s.cutMarks.contains(row) || iter.SeekPrefixGE(s.key) {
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
