package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/adapters/store"
	"github.com/urlflow/urlflow/internal/durable"
)

// collectedInput is the key of every collection's input, since the rows that one was
// cut off from may come from another file the next time.
const collectedInput = "the rows of flow collect"

// Destination is the output folder of a [Collect]. Its fields are as in [Config].
type Destination struct {
	Dir, Store string
	ShardSize  int64
	Normalize  store.Normalize
}

// Source gives finished results. It is used on a goroutine that is not waited for,
// since a read of a pipe cannot be interrupted.
type Source interface {
	// Next returns an item with its ID, and with its body if that is to be kept.
	// After the last it returns io.EOF.
	Next(withBody bool) (store.Item, error)
}

// Collected counts what a [Collect] has committed.
type Collected struct {
	// Added results were new to the folder, and have Bytes of bodies. Known ones were skipped.
	Added, Known, Bytes int64
	// Repeats are the added results of rows that the folder had already.
	Repeats int64
}

// Collect adds results that were made elsewhere to an output folder, as a run would.
// One whose ID the folder has seen is skipped, so the same input again resumes.
//
// The items before an error of the source's are kept.
func Collect(ctx context.Context, to Destination, source Source) (Collected, error) {
	config := Config{Dir: to.Dir, Store: to.Store, ShardSize: to.ShardSize, Normalize: to.Normalize, Logger: slog.New(slog.DiscardHandler)}
	f, err := openFolder(config, disk{state: vfs.Default, sync: durable.Sync})
	if err != nil {
		return Collected{}, err
	}
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	c := &collection{
		folder: f, ledger: f.ledger, board: &board{folder: f.layout}, state: pebblestate.NewState(f.DB, f.ledger),
		committer: commit.Start(context.WithoutCancel(ctx), &f.Targets), // a commit is short
		packer:    store.NewPacker(to.Normalize),
	}
	err = c.run(ctx, readBatches(ctx, source, f.ledger.Store != store.None))
	c.committer.Close()
	fault := err
	if errors.Is(err, context.Canceled) {
		fault = errors.New("flow collect was interrupted")
	}
	closing := errors.Join(c.state.Close(), c.board.close(fault), f.close())
	return c.committed, cmp.Or(err, closing)
}

// collection is one call of [Collect].
type collection struct {
	folder    *folder
	state     *pebblestate.State
	committer *commit.Committer
	packer    *store.Packer
	board     *board
	// ledger and totals include what is not yet committed.
	ledger            pebblestate.Ledger
	totals, committed Collected
}

func (c *collection) run(ctx context.Context, batches <-chan batch) error {
	if err := c.begin(); err != nil {
		return err
	}
	var b batch
	for b.err == nil {
		select {
		case b = <-batches:
		case <-ctx.Done():
			b = batch{err: ctx.Err()}
		}
		if err := c.add(ctx, b.items); err != nil {
			return err
		}
	}
	if b.err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken input, not its end
		b.err = c.state.EndInput(collectedInput)
	}
	c.ledger.Running = false
	return cmp.Or(c.commit(nil), b.err)
}

// begin records, before any output is written, that the files may grow.
func (c *collection) begin() error {
	if err := cmp.Or(c.folder.upgrade(), c.state.BeginInput(collectedInput)); err != nil {
		return err
	}
	c.ledger.Running = true
	if err := c.commit(nil); err != nil {
		return err
	}
	return c.board.open(c.board.progress.Load())
}

// add commits the items that are new. Their rows are marked too, so that no later run
// downloads them.
func (c *collection) add(ctx context.Context, items []store.Item) error {
	fresh, err := c.state.MarkSeen(len(items), func(i int32) *results.RowID { return &items[i].ID })
	if err != nil {
		return commit.StateFault(err)
	}
	added, rows := make([]store.Item, len(fresh)), make([]results.RowID, len(fresh))
	c.ledger.Counts = c.ledger.CloneCounts() // the board has the old ones
	for i, at := range fresh {
		item := items[at]
		added[i], rows[i] = item, item.Line.RowID()
		c.ledger.Count(item.Line)
		if item.Line.Size != nil {
			c.totals.Bytes += *item.Line.Size
		}
	}
	newRows, err := c.state.MarkSeen(len(rows), func(i int32) *results.RowID { return &rows[i] })
	if err != nil {
		return commit.StateFault(err)
	}
	repeats := int64(len(rows) - len(newRows))
	c.ledger.Repeats += repeats
	c.totals.Repeats += repeats
	c.totals.Added += int64(len(added))
	c.totals.Known += int64(len(items) - len(added))
	if len(added) == 0 {
		c.committed = c.totals
		return nil
	}
	if err := c.pack(context.WithoutCancel(ctx), added); err != nil { // the items are marked, so their commit must follow
		return err
	}
	return c.commit(added)
}

// pack makes a WARC's records on all processors.
func (c *collection) pack(ctx context.Context, items []store.Item) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		if item.Body != nil && c.ledger.Store == store.WARC {
			group.Go(func() error { return c.packer.Pack(ctx, item) })
		}
	}
	return group.Wait()
}

func (c *collection) commit(items []store.Item) error {
	changes, err := c.state.Cut()
	if err != nil {
		return commit.StateFault(err)
	}
	c.committer.Submit(commit.Commit{Items: items, Changes: changes, Ledger: c.ledger})
	receipt := <-c.committer.Receipts()
	if receipt.Err != nil {
		return receipt.Err
	}
	c.ledger, c.committed = receipt.Ledger, c.totals
	progress := newProgress(c.ledger)
	progress.UnreadInputs, err = c.folder.DB.UnreadInputs()
	c.board.progress.Store(progress)
	return cmp.Or(err, c.state.Committed())
}
