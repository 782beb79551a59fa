package spool

import (
	"bytes"
	"encoding"
	"errors"
	"hash"
	"io"
	"os"

	"github.com/urlflow/urlflow/core"
)

// maxUnmarked is the most of a part that a kill loses.
const maxUnmarked = 4 << 20

// mark is a place in a body, with the states of its digests there. A body thus goes on
// without being read again, and even if its bytes were never kept.
type mark struct {
	Size   int64  `json:"size"`
	SHA256 []byte `json:"sha256,omitempty"`
	Other  []byte `json:"other,omitempty"`
}

// part is a body's place among the [Parts].
type part struct {
	path string
	note note
}

func (b *Body) resumable() bool { return b.spool.parts != nil && b.head.Version != core.Version{} }

// beginPart has no effect on a body that has one.
func (b *Body) beginPart() error {
	if b.part != nil {
		return nil
	}
	path, err := b.spool.parts.newPath()
	b.part = &part{path: path}
	return err
}

// markIfDue comes before a write, so that a part always lacks something that can be asked for.
func (b *Body) markIfDue() error {
	if b.size <= bodyMemory || !b.resumable() || b.part == nil && !b.spool.discard {
		return nil
	}
	if err := b.beginPart(); err != nil {
		return err
	}
	n := &b.part.note
	sync := b.size-n.Synced.Size >= syncBytes
	if !sync && b.size-n.Latest.Size < min(max(b.size/16, bodyMemory), maxUnmarked) {
		return nil
	}
	return b.markPart(sync)
}

func (b *Body) markPart(sync bool) (err error) {
	n := &b.part.note
	n.URL, n.Head, n.Start, n.Algorithm = b.terms.URL, b.head, b.start, b.terms.Checksum.Algorithm
	if n.Latest, err = b.mark(); err != nil {
		return err
	}
	if sync && b.file != nil {
		if err := b.file.Sync(); err != nil {
			return err
		}
	}
	if sync {
		n.Synced = n.Latest
	}
	return n.write(b.part.path, sync && b.file != nil)
}

func (b *Body) mark() (mark, error) {
	sha256, err := stateOf(b.digest)
	other, otherErr := stateOf(b.other)
	return mark{b.size, sha256, other}, errors.Join(err, otherErr)
}

// Resume implements [core.ResumableSink].
func (b *Body) Resume() (int64, core.Head) {
	if b.size > 0 {
		return 0, core.Head{}
	}
	path := b.spool.parts.take(b.terms.URL)
	if path == "" {
		return 0, core.Head{}
	}
	n, ok := readNote(path)
	b.part = &part{path, n}
	// It may have been written under other terms.
	fits := (b.terms.Limit == 0 || n.Latest.Size <= b.terms.Limit) &&
		(b.terms.Accept == nil || int64(len(n.Start)) == min(n.Latest.Size, StartBytes)) &&
		(b.other == nil || n.Algorithm == b.terms.Checksum.Algorithm)
	if !ok || !fits || b.reopen() != nil || b.size == 0 {
		b.empty()
		return 0, core.Head{}
	}
	b.head, b.start = n.Head, n.Start
	return b.size, b.head
}

// reopen brings the body to the last mark that its part's bytes bear out.
func (b *Body) reopen() (err error) {
	n := &b.part.note
	if b.other == nil {
		n.Synced.Other, n.Latest.Other = nil, nil
	}
	if b.spool.discard {
		return b.goTo(n.Latest)
	}
	b.path = b.part.path
	if b.file, err = os.OpenFile(b.path, os.O_RDWR, 0); err != nil {
		return err
	}
	if length, err := b.file.Seek(0, io.SeekEnd); err != nil || length < n.Synced.Size {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	if !b.reaches(n.Synced, n.Latest) {
		n.Latest = n.Synced
	}
	_, err = b.file.Seek(n.Latest.Size, io.SeekStart)
	return errors.Join(err, b.file.Truncate(n.Latest.Size), b.goTo(n.Latest))
}

// reaches reports whether the file's bytes lead from one mark to the other.
func (b *Body) reaches(from, to mark) bool {
	if b.goTo(from) != nil {
		return false
	}
	_, err := io.Copy(b.digest, io.NewSectionReader(b.file, from.Size, to.Size-from.Size))
	state, _ := stateOf(b.digest)
	return err == nil && bytes.Equal(state, to.SHA256)
}

func (b *Body) goTo(m mark) error {
	b.size = m.Size
	return errors.Join(setState(b.digest, m.SHA256), setState(b.other, m.Other))
}

// Suspend is [Body.Release] for a finished body whose URL may come back. It keeps
// what a later body can resume.
func (b *Body) Suspend() {
	if b.part != nil && b.part.note.Latest.Size > 0 {
		b.spool.parts.put(b.part.note, b.part.path)
		b.part, b.path = nil, ""
	}
	b.Release()
}

// stateOf is nil for no hash. All hashes of the standard library can give theirs.
func stateOf(h hash.Hash) ([]byte, error) {
	if h, ok := h.(encoding.BinaryMarshaler); ok {
		return h.MarshalBinary()
	}
	return nil, nil
}

// setState takes no state for that of an empty body.
func setState(h hash.Hash, state []byte) error {
	if h, ok := h.(encoding.BinaryUnmarshaler); ok && state != nil {
		return h.UnmarshalBinary(state)
	}
	if h != nil {
		h.Reset()
	}
	return nil
}
