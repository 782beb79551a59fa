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
//
// Its methods take names relative to its own folder, with slashes.
type files struct {
	config Config
	// unsynced holds the files and folders changed since the last Sync.
	unsynced map[string]bool
	// made holds the folders that have been written to since then, and so are there.
	made map[string]bool
}

func newFiles(config Config) *files {
	return &files{config: config, unsynced: map[string]bool{}, made: map[string]bool{}}
}

func (f *files) path(name string) string {
	return filepath.Join(f.config.Dir, Files, filepath.FromSlash(name))
}

// usualNames returns the name of the item's file, and then any that it used to have.
func usualNames(item Item) []string {
	folder, id := folderName(item.Line.Host)+"/", item.rowID()
	names := []string{folder + fileName(item.Line.URL, id)}
	if former, differs := formerFileName(item.Line.URL, id); differs {
		names = append(names, folder+former)
	}
	return names
}

func (f *files) Put(ctx context.Context, items ...Item) error {
	for _, item := range items {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.put(item); err != nil {
			return err
		}
	}
	return nil
}

func (f *files) put(item Item) error {
	if item.Line.Host == "" {
		return nil
	}
	for i, name := range usualNames(item) {
		var err error
		if i == 0 && item.Body != nil {
			err = f.write(name, item)
		} else {
			err = f.remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write replaces any file of that name.
func (f *files) write(name string, item Item) error {
	if folder := path.Dir(name); !f.made[folder] {
		if err := os.MkdirAll(f.path(folder), 0o777); err != nil {
			return err
		}
		f.made[folder] = true
		// The parents too: a killed run may have made them and never synced them.
		for ; folder != "."; folder = path.Dir(folder) {
			f.unsynced[f.path(folder)] = true
		}
		f.unsynced[f.path(".")], f.unsynced[f.config.Dir] = true, true
	}
	target := f.path(name)
	if err := item.Body.MoveTo(target); err != nil {
		return err
	}
	f.unsynced[target] = true
	item.Line.Path = Files + "/" + name
	return nil
}

// remove does not mind if there is no such file.
func (f *files) remove(name string) error {
	target := f.path(name)
	err := os.Remove(target)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	f.unsynced[filepath.Dir(target)] = true
	return err
}

func (f *files) Sync() (Checkpoint, error) {
	paths := slices.Collect(maps.Keys(f.unsynced))
	clear(f.unsynced)
	clear(f.made)
	return Checkpoint{}, f.config.Sync(paths...)
}

func (f *files) Close() error { return nil }
