// Package outfile writes the file that a user names for an export:
// whole or not at all, and never over anything of a run's.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/internal/durable"
)

// Target is a place to write to.
type Target struct {
	// path has no symbolic links, unless it is a stream's.
	path string
	// existing is nil for a new file.
	existing fs.FileInfo
}

// Find checks a file's name, so that a wrong one is found before any long work.
// dir is the output folder that is being read.
func Find(name, dir string) (Target, error) {
	existing, err := os.Stat(name)
	target := Target{path: name, existing: existing}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Unlike Dir, Split leaves a ".." after a link for the system to follow.
		parent, base := filepath.Split(name)
		parent, err = filepath.EvalSymlinks(parent + ".")
		target.path = filepath.Join(parent, base)
	case err != nil:
	case existing.IsDir():
		err = fmt.Errorf("%s is a folder; give a file's name", name)
	case target.IsStream():
		return target, nil
	default:
		target.path, err = filepath.EvalSymlinks(name)
	}
	if err != nil {
		return Target{}, err
	}
	return target, checkNotKept(target.path, dir)
}

// IsStream reports whether the target is a pipe or a device, where a write may wait for ever.
func (t Target) IsStream() bool { return t.existing != nil && !t.existing.Mode().IsRegular() }

// Is reports whether the target is what a stream already writes to, as /dev/stdout is.
func (t Target) Is(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && os.SameFile(info, t.existing)
}

// Write calls write with the open file. A regular file gets its name only once it is
// whole and on the disk; until then, and after an error, an earlier one is untouched.
func (t Target) Write(write func(io.Writer) error) error {
	if t.IsStream() {
		file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	temp := filepath.Join(filepath.Dir(t.path), ".urlflow-"+rand.Text()+".tmp")
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return t.named(err, temp)
	}
	defer os.Remove(temp)
	if t.existing != nil {
		// A file that was private stays so. Not every file system has modes.
		_ = file.Chmod(t.existing.Mode().Perm())
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return t.named(err, temp)
	}
	if err := os.Rename(temp, t.path); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(t.path))
}

// named gives an error about the temporary file the name that the user knows.
func (t Target) named(err error, temp string) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == temp {
		return fmt.Errorf("cannot write %s: %w", t.path, failure.Err)
	}
	return err
}
