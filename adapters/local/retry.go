package local

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/urlflow/urlflow/adapters/local/internal/commit"
	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
)

// A [Redo] takes three steps, and may be killed in any of them:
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

// takeOutLines is steps 1 and 2.
func (e *engine) takeOutLines(ctx context.Context) error {
	if !e.config.Redo.mayPickAmong(e.ledger.Counts) {
		e.config.OnRedo(Redone{})
		return nil
	}
	f := e.folder
	s, err := f.splitResults(ctx, e.config.Redo)
	if err != nil {
		return errors.Join(err, f.recoverRetry(e.ledger))
	}
	e.config.OnRedo(s.Redone)
	e.ledger.Counts = s.counts
	if s.Queued == 0 {
		return f.recoverRetry(e.ledger)
	}
	e.ledger.Results, e.ledger.Retry = s.end, &pebblestate.RetryMark{}
	if err := e.commit(); err != nil {
		return err
	}
	old := f.Journal
	f.Journal = nil
	if err := errors.Join(old.Close(), f.recoverRetry(e.ledger)); err != nil {
		return err
	}
	f.Journal, err = commit.OpenJournal(f.results(), s.end, f.sync)
	return err
}

// split is what step 1 has found.
type split struct {
	Redone
	// end and counts are those of the lines that stay.
	end    pebblestate.ResultsMark
	counts pebblestate.Counts
}

func (f *folder) splitResults(ctx context.Context, redo Redo) (s split, err error) {
	kept, err := commit.OpenJournal(f.keptLines(), pebblestate.ResultsMark{}, f.sync)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	retry, err := commit.OpenJournal(f.retryLines(), pebblestate.ResultsMark{}, f.sync)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, retry.Close()) }()

	s.counts = s.counts.CloneCounts()
	err = eachLine(ctx, f.results(), 0, func(text []byte, line *results.Line) error {
		switch picked := redo.picks(line); {
		case picked && line.Host != "":
			s.Queued++
			return retry.AppendText(text)
		case picked:
			s.Hostless++
		}
		if line.Outcome != "" {
			s.counts.Count(line)
		}
		return kept.AppendText(text)
	})
	if err == nil {
		_, err = retry.Sync()
	}
	if err == nil {
		s.end, err = kept.Sync()
	}
	return s, err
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
