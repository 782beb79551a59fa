package local

import (
	"context"
	"slices"

	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/core"
)

// begin records, before any output is written, that a run is under way, with which
// settings, and which inputs it has yet to read.
func (e *engine) begin(inputs []lists.Input) (err error) {
	if err := e.folder.upgrade(); err != nil {
		return err
	}
	if err := e.folder.keepSettings(e.config.Settings); err != nil {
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
	err = e.folder.DB.EachHost(func(b core.Batch, size int) {
		e.backlogs.remember(e.backlogOf(b, size), e.now)
		if e.config.OnStoredPause != nil && b.NotBefore.After(e.now) {
			e.config.OnStoredPause(b.Host, b.NotBefore)
		}
	})
	if err != nil {
		return err
	}
	return e.commit()
}

// resume takes up what earlier runs left.
func (e *engine) resume(ctx context.Context) error {
	e.waiting = newWaitingHosts(e.folder.DB, e.now)
	if err := e.queueRetries(ctx); err != nil || !e.config.Redo.Any() {
		return err
	}
	if err := e.commit(); err != nil {
		return err
	}
	if err := e.takeOutLines(ctx); err != nil {
		return err
	}
	return e.queueRetries(ctx)
}
