package since

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/results"
)

const writeBytes = 256 << 10

// build puts the table in its place only once it is whole and on the disk. The rename needs
// no sync: a table that is lost is built again.
func build(ctx context.Context, config Config, folder *results.Folder, s stamp) error {
	scratch, err := os.Create(filepath.Join(config.Temp, "since.runs"))
	if err != nil {
		return err
	}
	defer discard(scratch)
	entries := newSorter(scratch, runEntries)
	_, err = folder.LinesWithOffsets(ctx, maxLine, func(offset int64, text []byte) error {
		if url := urlWithBody(text); url != nil {
			return entries.add(entry{keyOf(url), offset})
		}
		return nil
	})
	if err != nil {
		return err
	}

	next, err := os.Create(filepath.Join(config.Temp, "since.next"))
	if err != nil {
		return err
	}
	defer discard(next)
	w := newTableWriter(bufio.NewWriterSize(next, writeBytes), s, entries.count)
	if err := entries.lastOfEachKey(ctx, w.add); err != nil {
		return err
	}
	if err := errors.Join(w.finish(), next.Close(), config.Sync(next.Name())); err != nil {
		return err
	}
	return os.Rename(next.Name(), config.Table)
}

// discard frees the room of a temporary file, which may have been closed and renamed.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
