package lists

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A folder beyond these limits is taken for a mistake, such as a home folder.
const (
	maxFolderDepth   = 16
	maxFolderEntries = 200_000
)

// walker visits the regular files below a folder in order of name. It follows
// symbolic links, of which the cache of Hugging Face is made.
type walker struct {
	isOutput func(dir string) bool
	visit    func(path string) error
	passOver func(path, reason string)
	entries  int
}

// walk is given the folders that lead to dir.
func (w *walker) walk(dir string, above []fs.FileInfo) error {
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return &Error{dir, err}
	case slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		w.passOver(dir, "a link to a folder above it")
		return nil
	case len(above) > maxFolderDepth:
		return &Error{dir, fmt.Errorf("it is more than %d folders deep: give a folder that is nearer to the lists", maxFolderDepth)}
	}
	names, err := w.names(dir)
	if err != nil {
		return &Error{dir, err}
	}
	above = append(above, info)
	for _, name := range names {
		if err := w.enter(filepath.Join(dir, name), above); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) enter(path string, above []fs.FileInfo) error {
	name := filepath.Base(path)
	if strings.HasPrefix(name, ".") {
		return nil
	}
	info, err := os.Stat(path)
	isDir := err == nil && info.IsDir()
	switch {
	case strings.HasPrefix(name, "_") && !strings.Contains(name, "="): // _key=value is a partition
		if isDir || isNamedList(name) {
			w.passOver(path, "its name begins with _")
		}
	case err != nil && roleOf(name) >= surelyList:
		return &Error{path, err}
	case isDir && w.isOutput(path):
		w.passOver(path, "an output folder of urlflow")
	case isDir:
		return w.walk(path, above)
	case err == nil && info.Mode().IsRegular():
		return w.visit(path)
	default:
		w.passOver(path, "not a regular file")
	}
	return nil
}

// names reads no more of a folder than the limit allows.
func (w *walker) names(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	names, err := file.Readdirnames(maxFolderEntries - w.entries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if w.entries += len(names); w.entries > maxFolderEntries {
		return nil, fmt.Errorf("there are more than %d files and folders: give the folders with the lists one by one", maxFolderEntries)
	}
	slices.Sort(names)
	return names, nil
}
