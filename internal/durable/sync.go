// Package durable writes files so that they survive a crash or a power loss.
package durable

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// SyncFunc returns once the contents of the named files, and the entries of the
// named directories, are on the disk. All paths are on one file system. [Sync]
// is the real one; a test passes its own to learn what a power loss would keep.
type SyncFunc func(paths ...string) error

// parallelSyncs is how many files are synced at a time.
const parallelSyncs = 16

// Sync is the operating system's [SyncFunc].
func Sync(paths ...string) error {
	// One call for the whole file system beats many small ones, but it also
	// waits for other programs' writes, so it is kept for large sets.
	if len(paths) > 4*parallelSyncs {
		if err := syncFileSystem(paths[0]); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(parallelSyncs)
	for _, path := range paths {
		group.Go(func() error { return syncOne(path) })
	}
	return group.Wait()
}

func syncOne(path string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		// Windows syncs only what is open for writing, and never a directory.
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return err
		}
		mode = os.O_WRONLY
	}
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
