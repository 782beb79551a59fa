package local

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
)

// Retrying failures takes three steps, and may be killed in any of them:
//
//  1. The results are split into two synced files: the lines that stay, and the
//     lines to retry. Recovery deletes both.
//  2. One commit adopts the first file and notes the second. The first is then
//     renamed over the results; recovery finishes that.
//  3. The second's rows are queued in bounded commits, each of which records how
//     far it has come. Any later run goes on from there.

// recoverRetry finishes the rename of step 2, or undoes step 1.
func (f *folder) recoverRetry(ledger pebblestate.Ledger) error {
	var errs []error
	if ledger.Retry == nil {
		errs = []error{os.Remove(f.keptLines()), os.Remove(f.retryLines())}
	} else {
		errs = []error{os.Rename(f.keptLines(), f.results()), f.sync(string(f.layout), f.state())}
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// retryFailed is steps 1 and 2.
func (e *engine) retryFailed(ctx context.Context) error {
	f := e.folder
	kept, dropped, err := f.splitResults(ctx)
	if err != nil || len(dropped) == 0 {
		return errors.Join(err, f.recoverRetry(e.ledger))
	}
	e.ledger.Outcomes = maps.Clone(e.ledger.Outcomes)
	for outcome, count := range dropped {
		if e.ledger.Outcomes[outcome] -= count; e.ledger.Outcomes[outcome] <= 0 {
			delete(e.ledger.Outcomes, outcome)
		}
	}
	e.ledger.Results, e.ledger.Retry = kept, &pebblestate.RetryMark{}
	if err := e.commit(); err != nil {
		return err
	}
	old := f.Journal
	f.Journal = nil
	if err := errors.Join(old.Close(), f.recoverRetry(e.ledger)); err != nil {
		return err
	}
	f.Journal, err = commit.OpenJournal(f.results(), kept, f.sync)
	return err
}

// splitResults returns the end of the lines that stay, and a count of the others.
func (f *folder) splitResults(ctx context.Context) (_ pebblestate.ResultsMark, dropped map[core.Outcome]int64, err error) {
	kept, err := commit.OpenJournal(f.keptLines(), pebblestate.ResultsMark{}, f.sync)
	if err != nil {
		return pebblestate.ResultsMark{}, nil, err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	retry, err := commit.OpenJournal(f.retryLines(), pebblestate.ResultsMark{}, f.sync)
	if err != nil {
		return pebblestate.ResultsMark{}, nil, err
	}
	defer func() { err = errors.Join(err, retry.Close()) }()

	dropped = map[core.Outcome]int64{}
	err = eachLine(ctx, f.results(), 0, func(text []byte, line *results.Line) error {
		if !line.Transient() {
			return kept.AppendText(text)
		}
		dropped[line.Outcome]++
		return retry.AppendText(text)
	})
	if err == nil {
		_, err = retry.Sync()
	}
	if err != nil {
		return pebblestate.ResultsMark{}, nil, err
	}
	mark, err := kept.Sync()
	return mark, dropped, err
}

// queueRetries is step 3. The rows stay marked as seen.
func (e *engine) queueRetries(ctx context.Context) error {
	mark := e.ledger.Retry
	if mark == nil {
		return nil
	}
	e.tick()
	err := eachLine(ctx, e.folder.retryLines(), mark.Queued, func(text []byte, line *results.Line) error {
		mark.Queued += int64(len(text))
		e.totals.Retried++
		if err := e.arrive(&row{url: line.URL, meta: string(line.Meta), host: line.Host}); err != nil || !e.commitIsFull() {
			return err
		}
		return e.commit()
	})
	if err != nil {
		return err
	}
	if err := e.commit(); err != nil {
		return err
	}
	e.ledger.Retry = nil
	if err := e.commit(); err != nil {
		return err
	}
	return e.folder.recoverRetry(e.ledger)
}

// eachLine visits the lines from an offset on. A line that someone has made
// unreadable is visited with an empty result.
func eachLine(ctx context.Context, path string, from int64, visit func(text []byte, line *results.Line) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return err
	}
	reader := bufio.NewReaderSize(file, 1<<20)
	for ctx.Err() == nil {
		text, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var line results.Line
		if json.Unmarshal(text, &line) != nil {
			line = results.Line{}
		}
		if err == nil {
			err = visit(text, &line)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
