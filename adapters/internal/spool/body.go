package spool

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
	"time"

	"github.com/urlflow/urlflow/core"
)

// ErrTooLarge is what a body reports once more than its limit was written.
var ErrTooLarge = errors.New("the body is over the size cap")

// Body is the sink of one download, and then the place to read it from. One
// goroutine uses it at a time.
type Body struct {
	Envelope Envelope

	// ctx ends a wait for memory.
	ctx   context.Context
	spool *Spool
	terms Terms
	head  core.Head
	size  int64
	// digest is nil once sum is known, and while Pack writes the body. other is nil
	// unless the terms need another.
	digest, other hash.Hash
	sum           [sha256.Size]byte
	err           error

	// start is kept if the terms judge the body's type.
	start               []byte
	announced, accepted bool
	// These are nil for a small body.
	part     *part
	transfer *transfer

	data []byte   // the body while it is in memory
	path string   // its file, once it is not
	file *os.File // open until Finish
	// packed is set once it holds what Pack wrote.
	packed bool

	share  share
	waited time.Duration
}

// Envelope is what has been made ready to go around a body in its store. The spool only carries it.
type Envelope struct{ Before, After []byte }

var _ core.ResumableSink = (*Body)(nil)

// New returns an empty body.
func (s *Spool) New(ctx context.Context, terms Terms) *Body {
	digest, ok := s.digests.Get().(hash.Hash)
	if !ok {
		digest = sha256.New()
	}
	b, ok := s.bodies.Get().(*Body)
	if !ok {
		b = new(Body)
	}
	*b = Body{ctx: ctx, spool: s, terms: terms, digest: digest, other: terms.Checksum.OtherHash()}
	return b
}

// Recycle reports whether a finished body keeps nothing, and is then the last use of it.
func (b *Body) Recycle() bool {
	empty := b.spool.discard && b.part == nil
	if empty {
		b.spool.bodies.Put(b)
	}
	return empty
}

// Holding returns a finished body that is data itself, and belongs to no budget. It
// stays in memory when it is packed.
func Holding(data []byte) *Body {
	return &Body{spool: &Spool{}, size: int64(len(data)), sum: sha256.Sum256(data), data: data}
}

// Write implements [core.Sink].
func (b *Body) Write(p []byte) (int, error) {
	if b.err == nil && len(p) > 0 {
		b.err = b.keep(p)
	}
	if b.err != nil {
		return 0, b.err
	}
	b.size += int64(len(p))
	if b.digest == nil {
		return len(p), nil
	}
	b.show(len(p))
	if b.other != nil {
		b.other.Write(p)
	}
	return b.digest.Write(p)
}

func (b *Body) keep(p []byte) error {
	if err := b.screen(p); err != nil {
		return err
	}
	if b.terms.Limit > 0 && int64(len(p)) > b.terms.Limit-b.size {
		return ErrTooLarge
	}
	if err := b.markIfDue(); err != nil {
		return err
	}
	switch {
	case b.spool.discard:
		return nil
	case b.spool.budget != nil:
		return b.keepWithinBudget(p)
	case b.path == "" && b.spool.reserve(b.size, int64(len(p))):
		b.data = append(b.data, p...)
		return nil
	case b.path == "":
		if err := b.spill(); err != nil {
			return err
		}
	}
	_, err := b.file.Write(p)
	// A part is synced when it is marked.
	if err == nil && b.part == nil && (b.size+int64(len(p)))/syncBytes > b.size/syncBytes {
		err = b.file.Sync()
	}
	return err
}

// spill moves the body from memory to a file.
func (b *Body) spill() (err error) {
	if b.resumable() {
		if err := b.beginPart(); err != nil {
			return err
		}
		b.path = b.part.path
	} else {
		b.path = b.spool.newPath()
	}
	if b.file, err = os.Create(b.path); err != nil {
		return err
	}
	_, err = b.file.Write(b.data)
	b.freeMemory()
	return err
}

func (b *Body) keepWithinBudget(p []byte) error {
	if needed := len(b.data) + len(p); needed > cap(b.data) {
		size := int64(max(needed, cap(b.data)*3/2))
		if b.terms.Limit > 0 {
			size = min(size, b.terms.Limit)
		}
		waited, err := b.spool.budget.grow(b.ctx, &b.share, size, b.terms.Limit)
		if b.waited += waited; err != nil {
			return err
		}
		b.data = append(make([]byte, 0, size), b.data...)
	}
	b.data = append(b.data, p...)
	return nil
}

// Waited is how long writes have waited for memory.
func (b *Body) Waited() time.Duration { return b.waited }

// Rewind implements [core.Sink].
func (b *Body) Rewind() error {
	b.empty()
	if errors.Is(b.err, ErrTooLarge) || errors.Is(b.err, core.ErrRejected) {
		b.err = nil
	}
	return b.err
}

func (b *Body) empty() {
	b.Release()
	_ = b.goTo(mark{}) // it has no state that could be damaged
	b.head, b.start, b.announced, b.accepted = core.Head{}, nil, false, false
}

// Finish ends the writing, and returns the first error that it met.
func (b *Body) Finish() error {
	b.hide()
	if b.digest != nil {
		if b.err == nil && b.part != nil && b.size < b.head.Size {
			b.err = b.markPart(false)
		}
		b.digest.Sum(b.sum[:0])
		b.digest.Reset()
		b.spool.digests.Put(b.digest)
		b.digest = nil
	}
	if b.file != nil {
		b.err = errors.Join(b.err, b.file.Close())
		b.file = nil
	}
	if b.spool.budget != nil {
		b.spool.budget.shrink(&b.share, int64(cap(b.data)))
	}
	return b.err
}

// Size is the body's length in bytes.
func (b *Body) Size() int64 { return b.size }

// Held is how many bytes the body takes up, in memory or on the disk. A large file
// counts for less, so that one which is being stored stops no other download.
func (b *Body) Held() int64 {
	switch {
	case b.spool.discard:
		return 0
	case b.path != "":
		return min(b.size, maxHeldFile)
	}
	return b.size
}

// SHA256 is the digest of a finished body.
func (b *Body) SHA256() [sha256.Size]byte { return b.sum }

// Bytes is a body of an [InMemory] spool. The slice is read-only.
func (b *Body) Bytes() []byte { return b.data }

// Start returns the first [StartBytes] of a finished body that was kept, and is not packed.
func (b *Body) Start() ([]byte, error) {
	if b.path == "" {
		return b.data[:min(len(b.data), StartBytes)], nil
	}
	file, err := os.Open(b.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, StartBytes))
}

// CopyTo writes all of a finished body to w. A large one is cut short when ctx ends.
func (b *Body) CopyTo(ctx context.Context, w io.Writer) error {
	if b.path == "" {
		_, err := w.Write(b.data)
		return err
	}
	file, err := os.Open(b.path)
	if err != nil {
		return err
	}
	defer file.Close()
	for ctx.Err() == nil {
		if n, err := io.Copy(w, io.LimitReader(file, syncBytes)); n < syncBytes || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Pack replaces the contents of a finished body with what write makes of it. Size and
// SHA256 still describe the body as it was. Writes are not buffered.
func (b *Body) Pack(write func(io.Writer) error) error {
	packed := &Body{ctx: b.ctx, spool: b.spool}
	if err := errors.Join(write(packed), packed.Finish()); err != nil {
		packed.Release()
		return err
	}
	b.Release()
	b.data, b.share, b.path, b.packed = packed.data, packed.share, packed.path, true
	return nil
}

// Packed reports whether [Body.Pack] has replaced the contents.
func (b *Body) Packed() bool { return b.packed }

// MoveTo makes a finished body the file at path, replacing any other.
func (b *Body) MoveTo(path string) error {
	if b.path == "" {
		return os.WriteFile(path, b.data, 0o666)
	}
	return os.Rename(b.path, path)
}

// Release frees the body's memory and files.
func (b *Body) Release() {
	b.hide()
	b.freeMemory()
	// The contents are not wanted, and a leftover goes when the folder is next emptied.
	if b.file != nil {
		_ = b.file.Close()
	}
	if b.part != nil {
		removePart(b.part.path)
	} else if b.path != "" {
		_ = os.Remove(b.path)
	}
	b.file, b.path, b.part = nil, "", nil
}

func (b *Body) freeMemory() {
	if b.spool.budget != nil {
		b.spool.budget.shrink(&b.share, 0)
	} else {
		b.spool.memory.Add(-int64(len(b.data)))
	}
	b.data = nil
}
