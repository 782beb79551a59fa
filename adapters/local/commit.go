package local

import (
	"time"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/core"
)

// commitInterval is how much work a crash can cost.
const commitInterval = 200 * time.Millisecond

func (e *engine) commitIsFull() bool { return !e.outbox.hasRoom() || e.state.Full() }

func (e *engine) commitIsDue() bool {
	return e.commitIsFull() || e.drained() || !e.now.Before(e.nextCommit) ||
		e.pool.Saturated() && len(e.outbox.items) > 0
}

func (e *engine) uncommitted() bool { return len(e.outbox.items) > 0 || e.state.Changed() }

// beginCommit hands all that has happened so far to the committer, which is idle.
func (e *engine) beginCommit() error {
	changes, err := e.state.Cut()
	if err != nil {
		return err
	}
	for _, h := range e.hosts {
		h.committing = h.TakeRemoved()
	}
	items := e.outbox.take()
	e.ledger.LastID, e.ledger.Pending, e.ledger.Counts = e.state.LastID, e.state.Pending, e.ledger.CloneCounts()
	before := e.totals.Bytes
	for _, item := range items {
		e.ledger.Count(item.Line)
		e.totals.Done++
		if item.Line.Outcome == core.OK && item.Line.Size != nil {
			e.totals.Bytes += *item.Line.Size
		}
	}
	e.committing, e.endWrite = e.progressOf(e.ledger), e.board.writes.begin(e.totals.Bytes-before)
	e.committer.Submit(commit.Commit{Items: items, Changes: changes, Ledger: e.ledger})
	return nil
}

// endCommit takes in the receipt of the commit that was under way.
func (e *engine) endCommit(receipt commit.Receipt) error {
	progress := e.committing
	e.endWrite()
	e.committing = nil
	if receipt.Err != nil {
		return receipt.Err
	}
	e.ledger = receipt.Ledger
	if err := e.state.Committed(); err != nil {
		return err
	}
	e.settle(progress)
	return nil
}

// settle publishes progress that is on the disk, and forgets the hosts that are idle.
func (e *engine) settle(progress *Progress) {
	for name, h := range e.hosts {
		if h.release() {
			delete(e.hosts, name)
			if h.Len() > 0 {
				e.backlogs.remember(e.backlogOf(h.Batch(), h.Len()), e.now)
			}
		}
	}
	e.publish(progress)
}

// awaitCommit waits for the commit that is under way, if any.
func (e *engine) awaitCommit() error {
	if e.committing == nil {
		return nil
	}
	return e.endCommit(<-e.committer.Receipts())
}

// commit returns once all is on the disk. No other commit is under way.
func (e *engine) commit() error {
	if err := e.beginCommit(); err != nil {
		return err
	}
	return e.awaitCommit()
}
