package local

import (
	"context"
	"errors"
	"time"

	"github.com/urlflow/urlflow/adapters/internal/stamp"
	"github.com/urlflow/urlflow/adapters/lists"
	"github.com/urlflow/urlflow/core"
)

// begin records, before any output is written, that a run is under way and which
// inputs it has yet to read.
func (e *engine) begin(inputs []lists.Input) error {
	for _, input := range inputs {
		if err := e.batch.Set(inputKey(input.Key), nil, nil); err != nil {
			return err
		}
	}
	e.ledger.Running = true
	if err := e.state.commit(); err != nil {
		return err
	}
	return e.publish()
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
func (e *engine) replan() (err error) {
	e.now = time.Now().Round(0)
	iter, err := e.db.NewIter(prefixBounds(timerPrefix))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	for iter.SeekGE(timerKey(stamp.Of(e.now), "")); iter.Valid() && err == nil; iter.Next() {
		err = e.wakeTimer(iter.Key())
	}
	return err
}

func (e *engine) wakeTimer(key []byte) error {
	_, name, err := decodeTimerKey(key)
	if err != nil {
		return err
	}
	h, err := e.host(name)
	if err != nil {
		return err
	}
	if err := e.fire(h, core.Firing{}); err != nil || !e.commitIsFull() {
		return err
	}
	return e.commit()
}
