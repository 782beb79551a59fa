// Package commit makes results durable, on a goroutine of its own, so that a slow
// disk holds up no download.
//
// Bodies reach the disk first, then the lines that point to them, and only then
// the state that calls their rows done, along with the length of each output file.
// A restart cuts the files back to those lengths.
package commit

import (
	"context"

	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/store"
)

// Commit is written whole or not at all. It is the committer's until its [Receipt].
type Commit struct {
	Items   []store.Item
	Changes pebblestate.Changes
	// Ledger describes the state after the commit, but for the ends of the output files.
	Ledger pebblestate.Ledger
}

// Receipt is how a commit ended. After an error, no other may follow.
type Receipt struct {
	// Ledger is as it was stored.
	Ledger pebblestate.Ledger
	Err    error
}

// Targets are where commits go. They may be replaced while none is under way.
type Targets struct {
	Bodies  store.Store
	Journal *Journal
	DB      *pebblestate.DB
}

// Committer writes one commit at a time.
type Committer struct {
	targets  *Targets
	commits  chan Commit
	receipts chan Receipt
}

// Start returns a committer that runs until it is closed. When ctx ends, it leaves
// a commit unfinished as a crash would.
func Start(ctx context.Context, targets *Targets) *Committer {
	c := &Committer{targets: targets, commits: make(chan Commit, 1), receipts: make(chan Receipt, 1)}
	go func() {
		defer close(c.receipts)
		for commit := range c.commits {
			err := c.write(ctx, &commit)
			c.receipts <- Receipt{commit.Ledger, err}
		}
	}()
	return c
}

// Submit begins a commit. The receipt of the one before has been taken.
func (c *Committer) Submit(commit Commit) { c.commits <- commit }

// Receipts has one for each commit.
func (c *Committer) Receipts() <-chan Receipt { return c.receipts }

// Close waits for the commit that is under way, if any.
func (c *Committer) Close() {
	close(c.commits)
	<-c.receipts
	<-c.receipts
}

func (c *Committer) write(ctx context.Context, commit *Commit) (err error) {
	ledger := &commit.Ledger
	ledger.Bodies.Sealed = nil
	if len(commit.Items) > 0 {
		if ledger.Bodies, err = c.writeBodies(ctx, commit.Items); err != nil {
			return &Fault{"cannot store a body", err}
		}
		if ledger.Results, err = c.writeLines(commit.Items); err != nil {
			return &Fault{"cannot write the results", err}
		}
	}
	if err := c.targets.DB.Commit(commit.Changes, *ledger); err != nil {
		return StateFault(err)
	}
	return nil
}

func (c *Committer) writeBodies(ctx context.Context, items []store.Item) (store.Checkpoint, error) {
	if err := c.targets.Bodies.Put(ctx, items...); err != nil {
		return store.Checkpoint{}, err
	}
	return c.targets.Bodies.Sync()
}

func (c *Committer) writeLines(items []store.Item) (pebblestate.ResultsMark, error) {
	for _, item := range items {
		if err := c.targets.Journal.append(item.Line); err != nil {
			return pebblestate.ResultsMark{}, err
		}
	}
	return c.targets.Journal.Sync()
}

// Fault is a failure of this machine. It ends the run and blames no URL.
type Fault struct {
	Doing string
	Err   error
}

// StateFault is the [Fault] of a database that has broken.
func StateFault(err error) *Fault { return &Fault{"cannot write the state", err} }

func (f *Fault) Error() string {
	return f.Doing + ": " + f.Err.Error() + ". No URL is blamed: mend that, and run the same command again to resume"
}

func (f *Fault) Unwrap() error { return f.Err }
