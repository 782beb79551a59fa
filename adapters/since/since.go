// Package since looks up what an earlier output folder has for a URL.
//
// That folder is only read. A table elsewhere on the disk says where each URL's line
// begins in its results, so memory does not grow with them. The line itself is the
// authority: a table that has gone stale can miss a URL, but never give another's body.
package since

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/internal/durable"
)

// longResults is the size from which indexing is worth a word.
const longResults = 64 << 20

// Config says which folder to look in, and where its table is kept.
type Config struct {
	// Dir is the earlier output folder.
	Dir string
	// Table is a file that is built unless it fits the results as they are. Temp is a folder
	// on the same file system, which the caller empties after a crash.
	Table, Temp string
	Sync        durable.SyncFunc
	// Normalize returns the URL that is requested for one as given.
	Normalize func(url string) (string, error)
	// KeepsBodies says that this run does, so that its user expects one for every URL.
	KeepsBodies bool
	// Archives says that this run writes revisit records, which name the first capture.
	Archives bool
	Logger   *slog.Logger
}

// Index is an earlier folder as it was when it was opened. It is safe for concurrent use.
type Index struct {
	config   Config
	folder   *results.Folder
	table    *table
	bodiless sync.Once
}

// Open builds the table if need be, and gives that up once ctx is done.
func Open(ctx context.Context, config Config) (*Index, error) {
	folder, err := results.Open(config.Dir)
	if err != nil {
		return nil, err
	}
	x := &Index{config: config, folder: folder}
	if err := x.loadTable(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot index the results in %s: %w", config.Dir, err), folder.Close())
	}
	if x.table.homes == 0 {
		config.Logger.Warn("the earlier folder has no result with a digest, so every URL counts as changed", "since", config.Dir)
	}
	return x, nil
}

func (x *Index) loadTable(ctx context.Context) error {
	stamp, err := stampOf(x.config.Dir, x.folder)
	if err != nil {
		return err
	}
	if x.table, err = openTable(x.config.Table, stamp); err == nil {
		return nil
	}
	if x.folder.Size() >= longResults {
		x.config.Logger.Info("indexing the earlier results before the first download", "since", x.config.Dir, "bytes", x.folder.Size())
	}
	if err := build(ctx, x.config, x.folder, stamp); err != nil {
		return err
	}
	x.table, err = openTable(x.config.Table, stamp)
	return err
}

// Find returns the body of the last line that has one for the URL as given, or nil.
func (x *Index) Find(url string) (*results.Earlier, error) {
	line, err := x.lineOf(url)
	if err != nil {
		return nil, fmt.Errorf("cannot look up a URL in %s: %w", x.config.Dir, err)
	}
	earlier := bodyOf(&line)
	if earlier == nil || line.URL != url {
		return nil, nil
	}
	if normal, err := x.config.Normalize(earlier.Version.URL); err == nil { // another fetcher may take more than ours
		earlier.Version.URL = normal
	}
	switch {
	case line.Outcome == core.OK:
		earlier.CapturedURL, earlier.CapturedAt = earlier.Version.URL, line.FetchedAt
		if line.Path == "" && x.config.KeepsBodies {
			x.bodiless.Do(func() {
				x.config.Logger.Warn("the earlier folder kept no bodies, so those of unchanged URLs are in neither folder; "+
					"to get them, go on with --forget since --redo not_modified", "since", x.config.Dir)
			})
		}
	case x.config.Archives:
		earlier.CapturedURL, earlier.CapturedAt = firstCapture(x.config.Dir, &line)
	}
	return earlier, nil
}

// lineOf returns the line that the table has for a URL, which may be another's, or an empty one.
func (x *Index) lineOf(url string) (results.Line, error) {
	offset, found, err := x.table.find(keyOf([]byte(url)))
	if !found {
		return results.Line{}, err
	}
	text, err := x.folder.LineAt(offset, maxLine)
	if errors.Is(err, results.ErrUnreadable) {
		return results.Line{}, nil // a run in that folder has taken it back
	}
	return parse(text), err
}

// Close leaves the table for a later run.
func (x *Index) Close() error { return errors.Join(x.table.file.Close(), x.folder.Close()) }
