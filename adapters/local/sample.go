package local

import (
	"context"
	"errors"
	"slices"

	"github.com/urlflow/urlflow/adapters/internal/metajson"
	"github.com/urlflow/urlflow/adapters/results"
)

// HasEarlierRows reports whether Run, before which it is called, would fetch rows of
// earlier runs: those that wait, and those that [Config.Redo] picks.
func (r *Runtime) HasEarlierRows(ctx context.Context) (bool, error) {
	metas, err := r.earlierMetas(ctx, 1)
	return len(metas) > 0, err
}

// LacksColumn reports whether the folder has rows, and a sample of them has no such
// column. It is called before Run.
func (r *Runtime) LacksColumn(ctx context.Context, column string) (bool, error) {
	const sampleSize = 1000
	metas, err := r.earlierMetas(ctx, sampleSize)
	if err != nil {
		return false, err
	}
	finished, err := pickedMetas(ctx, r.folder.results(), 0, sampleSize, anyLine)
	metas = append(metas, finished...)
	return len(metas) > 0 && !slices.ContainsFunc(metas, func(meta string) bool {
		_, found := metajson.Cell(meta, column)
		return found
	}), err
}

// earlierMetas takes at most limit rows from each place where they may be.
func (r *Runtime) earlierMetas(ctx context.Context, limit int) ([]string, error) {
	f, redo := r.folder, r.config.Redo
	queued, err := f.DB.QueuedMetas(limit)
	var takenOut, picked []string
	if mark := f.ledger.Retry; err == nil && mark != nil {
		takenOut, err = pickedMetas(ctx, f.retryLines(), mark.Queued, limit, anyLine)
	}
	if err == nil && redo.Any() && redo.mayPickAmong(f.ledger.Counts) {
		picked, err = pickedMetas(ctx, f.results(), 0, limit, redo.picks)
	}
	return slices.Concat(queued, takenOut, picked), err
}

func anyLine(*results.Line) bool { return true }

// pickedMetas passes over lines without a host, which are never fetched.
func pickedMetas(ctx context.Context, path string, from int64, limit int, picks func(*results.Line) bool) (metas []string, _ error) {
	enough := errors.New("enough")
	err := eachLine(ctx, path, from, func(_ []byte, line *results.Line) error {
		if line.Host != "" && picks(line) {
			metas = append(metas, string(line.Meta))
		}
		if len(metas) == limit {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return metas, err
}
