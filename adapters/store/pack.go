package store

import (
	"context"
	"io"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// minPacked is the size from which compressing a body would hold up a commit.
const minPacked = 4 << 20

// Packer turns large bodies into WARC records ahead of their commit, which then only
// copies them. It is safe for concurrent use.
type Packer struct{ processors *semaphore.Weighted }

// NewPacker returns a packer that uses each processor once at most.
func NewPacker() *Packer { return &Packer{semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))} }

// Wants reports whether a body of this size is worth packing for a kind of store.
func (*Packer) Wants(kind string, size int64) bool { return kind == WARC && size >= minPacked }

// Pack replaces the item's body with its records.
func (p *Packer) Pack(ctx context.Context, item Item) error {
	if err := p.processors.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.processors.Release(1)
	return item.Body.Pack(func(records io.Writer) error { return newWARC().writeRecords(ctx, records, item) })
}
