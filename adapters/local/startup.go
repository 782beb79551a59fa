package local

import (
	"context"
	"slices"
	"time"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/core"
)

// begin records, before any output is written, that a run is under way and which
// inputs it has yet to read.
func (e *engine) begin(inputs []lists.Input) (err error) {
	if err := e.folder.upgrade(); err != nil {
		return err
	}
	if e.unread, err = e.folder.DB.UnreadInputs(); err != nil {
		return err
	}
	for _, input := range inputs {
		if err := e.state.BeginInput(input.Key); err != nil {
			return err
		}
		e.unread = append(e.unread, input.Key)
	}
	slices.Sort(e.unread)
	e.unread = slices.Compact(e.unread)
	e.ledger.Running, e.ledger.Fetcher = true, e.config.Fetcher
	e.tick()
	if err := e.board.open(e.progressOf(e.ledger)); err != nil {
		return err
	}
	err = e.folder.DB.EachHost(func(b core.Batch, size int) { e.backlogs.remember(e.backlogOf(b, size), e.now) })
	if err != nil {
		return err
	}
	return e.commit()
}

// resume takes up what earlier runs left.
func (e *engine) resume(ctx context.Context) error {
	if err := e.replan(); err != nil {
		return err
	}
	if err := e.queueRetries(ctx); err != nil || !e.config.RetryFailed {
		return err
	}
	// Waking a host may have settled entries, whose lines belong in the old file.
	if err := e.commit(); err != nil {
		return err
	}
	if err := e.retryFailed(ctx); err != nil {
		return err
	}
	return e.queueRetries(ctx)
}

// replan wakes the hosts that an earlier run left waiting, since this run's
// policy may want them sooner.
func (e *engine) replan() error {
	return e.folder.DB.EachTimer(e.now, func(name string, _ time.Time) error {
		h, err := e.host(name)
		if err != nil {
			return err
		}
		if b := h.Batch(); b.HoldCause == core.Busy {
			b.Hold = time.Time{}
			h.SetBatch(b)
		}
		if err := e.fire(h, core.Firing{}); err != nil || !e.commitIsFull() {
			return err
		}
		return e.commit()
	})
}

// unbook ends the waits that an earlier run booked for the host's URLs at a busy
// target. This run may allow a higher rate, and will book them again if not.
func (h *host) unbook() error {
	e := h.engine
	if e.lastOldID == 0 || h.Len() == 0 {
		return nil
	}
	entries, err := h.First(h.lane.Window())
	for i := 0; err == nil && i < len(entries); i++ {
		if entry := entries[i]; entry.ID <= e.lastOldID && entry.Cause == core.Busy && entry.Ready.After(e.now) {
			entry.Ready = e.now
			err = h.Requeue(entry)
		}
	}
	return err
}
