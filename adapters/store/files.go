package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// files keeps each body as a file, in a folder for its host. A file's name
// derives from its row, so a download that is repeated after a crash overwrites it.
type files struct {
	config Config
	// unsynced holds the files and folders changed since the last Sync.
	unsynced map[string]bool
}

func newFiles(config Config) *files {
	return &files{config: config, unsynced: map[string]bool{}}
}

func (f *files) Put(ctx context.Context, item Item) error {
	if item.Line.Host == "" || ctx.Err() != nil {
		return ctx.Err()
	}
	name := path.Join(Files, folderName(item.Line.Host), fileName(item.Line.URL, item.rowID()))
	target := filepath.Join(f.config.Dir, filepath.FromSlash(name))
	if item.Body == nil {
		if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}

	if folder := filepath.Dir(target); !f.unsynced[folder] {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		// The parents too: a killed run may have made them and never synced them.
		f.unsynced[folder], f.unsynced[filepath.Dir(folder)], f.unsynced[f.config.Dir] = true, true, true
	}
	if err := item.Body.MoveTo(target); err != nil {
		return err
	}
	f.unsynced[target] = true
	item.Line.Path = name
	return nil
}

func (f *files) Sync() (Checkpoint, error) {
	paths := slices.Collect(maps.Keys(f.unsynced))
	clear(f.unsynced)
	return Checkpoint{}, f.config.Sync(paths...)
}

func (f *files) Close() error { return nil }
