package since

import (
	"bufio"
	"cmp"
	"container/heap"
	"context"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	// runEntries take 8 MiB.
	runEntries = 1 << 19
	// mergeBytes is shared by the readers of all runs.
	mergeBytes = 4 << 20
)

// sorter sorts any number of entries: it writes sorted runs to a file, and merges them.
type sorter struct {
	file *os.File
	out  *bufio.Writer
	// unsorted is the next run. All but the last have runLength entries.
	unsorted  []entry
	runLength int
	count     uint64
}

func newSorter(scratch *os.File, runLength int) *sorter {
	return &sorter{file: scratch, out: bufio.NewWriterSize(scratch, writeBytes), runLength: runLength}
}

// byKeyLastFirst puts the later of a key's lines first.
func byKeyLastFirst(a, b entry) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return cmp.Compare(b.offset, a.offset)
}

func (s *sorter) add(e entry) error {
	s.count++
	if s.unsorted = append(s.unsorted, e); len(s.unsorted) < s.runLength {
		return nil
	}
	return s.endRun()
}

func (s *sorter) endRun() error {
	slices.SortFunc(s.unsorted, byKeyLastFirst)
	for _, e := range s.unsorted {
		e.write(s.out)
	}
	s.unsorted = s.unsorted[:0]
	return s.out.Flush()
}

// lastOfEachKey visits, in order of key, the entry of each with the greatest offset.
func (s *sorter) lastOfEachKey(ctx context.Context, visit func(entry)) error {
	if err := s.endRun(); err != nil {
		return err
	}
	// Each run begins with an entry of key zero, which is not visited.
	var open runs
	runBytes, size := int64(s.runLength)*entryBytes, int64(s.count)*entryBytes
	for at := int64(0); at < size; at += runBytes {
		share := int(min(mergeBytes/(size/runBytes+1), size))
		open = append(open, &run{rest: bufio.NewReaderSize(io.NewSectionReader(s.file, at, runBytes), share)})
	}
	for last := uint64(0); len(open) > 0 && ctx.Err() == nil; {
		if least := open[0].first; least.key != last {
			visit(least)
			last = least.key
		}
		switch err := open[0].advance(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return ctx.Err()
}

type run struct {
	first entry
	rest  *bufio.Reader
}

func (r *run) advance() error {
	text, err := r.rest.Peek(entryBytes)
	if err != nil {
		return err
	}
	r.first = decodeEntry(text)
	_, err = r.rest.Discard(entryBytes)
	return err
}

// runs is a heap by first entry.
type runs []*run

func (h runs) Len() int           { return len(h) }
func (h runs) Less(i, j int) bool { return byKeyLastFirst(h[i].first, h[j].first) < 0 }
func (h runs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
