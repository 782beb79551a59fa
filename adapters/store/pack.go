package store

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"

	"github.com/urlflow/urlflow/adapters/internal/spool"
)

const (
	// largeBody is the size from which a body takes too long for small ones to wait for it.
	largeBody = 4 << 20
	// spareTurns stand in for callers that are preempted or wait for the disk. Without
	// them small bodies queue up, and overflow the spool's memory.
	spareTurns = 16
	// packBuffer lets the records of a small body reach the spool in one piece.
	packBuffer = 256 << 10
)

// Packer turns bodies into WARC records on its callers' goroutines, so that a commit
// only copies them. It is safe for concurrent use.
type Packer struct {
	// These bound the writers in use, of about 1 MiB each.
	small, large *semaphore.Weighted
	writers      sync.Pool
	normalize    Normalize
}

type packWriter struct {
	*warc
	compressor *gzip.Writer
	buffer     *bufio.Writer
}

// NewPacker returns a packer that can keep every processor busy.
func NewPacker(normalize Normalize) *Packer {
	processors := int64(runtime.GOMAXPROCS(0))
	return &Packer{normalize: normalize, small: semaphore.NewWeighted(processors + spareTurns), large: semaphore.NewWeighted(processors)}
}

// Pack makes the item's body ready for a [WARC] store, and unfit for any other.
func (p *Packer) Pack(ctx context.Context, item Item) error {
	turns := p.small
	if item.Body.Size() >= largeBody {
		turns = p.large
	}
	if err := turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turns.Release(1)

	w, ok := p.writers.Get().(*packWriter)
	if !ok {
		compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
		w = &packWriter{newWARC(p.normalize), compressor, bufio.NewWriterSize(nil, packBuffer)}
	}
	defer p.writers.Put(w)
	envelope, err := w.envelope(ctx, item)
	if err != nil {
		return err
	}
	if isPacked(item.Line.ContentType) {
		// The body goes in as it is, and a copy might cost another file.
		item.Body.Envelope = spool.Envelope{Before: bytes.Clone(envelope.Before), After: bytes.Clone(envelope.After)}
		return nil
	}
	return item.Body.Pack(func(records io.Writer) error {
		w.buffer.Reset(records)
		if err := writeMember(ctx, w.buffer, w.compressor, envelope, item.Body); err != nil {
			return err
		}
		return w.buffer.Flush()
	})
}

// isPacked reports whether content of this type is compressed already.
func isPacked(contentType string) bool {
	kind := strings.ToLower(contentType)
	return slices.ContainsFunc([]string{
		"image/jpeg", "image/png", "image/gif", "image/webp", "image/avif", "video/", "audio/mp", "application/zip", "application/gzip",
	}, func(packed string) bool { return strings.HasPrefix(kind, packed) })
}
