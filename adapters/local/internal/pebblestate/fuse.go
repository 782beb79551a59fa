package pebblestate

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var errStopped = errors.New("the state is being closed")

// fuse is the file system as Pebble sees it. After a failed write Pebble panics, or
// holds its locks for ever, so it is never told of one. The first failure blows the
// fuse instead: nothing changes on the disk from then on, which leaves it as a crash
// would, while Pebble goes on believing in its writes until it is closed.
type fuse struct {
	vfs.FS
	// blown ends with the failure as its cause.
	blown context.Context
	blow  context.CancelCauseFunc
	// closing fails reads, and so ends a compaction that would hold up the close.
	closing atomic.Bool
}

func newFuse(fs vfs.FS) *fuse {
	f := &fuse{FS: fs}
	f.blown, f.blow = context.WithCancelCause(context.Background())
	return f
}

// change makes a change to the disk, unless the fuse has blown. It never fails.
func (f *fuse) change(do func() error) error {
	if f.blown.Err() == nil {
		if err := do(); err != nil {
			f.blow(err)
		}
	}
	return nil
}

func (f *fuse) openForWriting(open func() (vfs.File, error)) (inner vfs.File, err error) {
	opened := false
	_ = f.change(func() (err error) {
		inner, err = open()
		opened = err == nil
		return err
	})
	if !opened {
		inner, err = vfs.NewMem().Create("nowhere", vfs.WriteCategoryUnspecified)
	}
	return &fusedFile{inner, f}, err
}

func (f *fuse) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.openForWriting(func() (vfs.File, error) { return f.FS.Create(name, category) })
}

func (f *fuse) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.openForWriting(func() (vfs.File, error) { return f.FS.ReuseForWrite(from, to, category) })
}

func (f *fuse) OpenDir(name string) (vfs.File, error) {
	return f.openForWriting(func() (vfs.File, error) { return f.FS.OpenDir(name) })
}

func (f *fuse) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if f.blown.Err() != nil {
		return nil, errStopped // "no such file" would pass for corruption
	}
	inner, err := f.FS.Open(name, options...)
	if err != nil {
		return nil, err
	}
	return &fusedFile{inner, f}, nil
}

func (f *fuse) Rename(from, to string) error {
	return f.change(func() error { return f.FS.Rename(from, to) })
}

// Remove may fail, since Pebble does not depend on it.
func (f *fuse) Remove(name string) error {
	if f.blown.Err() != nil {
		return nil
	}
	return f.FS.Remove(name)
}

func (f *fuse) Unwrap() vfs.FS { return f.FS }

type fusedFile struct {
	vfs.File
	fuse *fuse
}

func (f *fusedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.fuse.closing.Load() {
		return 0, errStopped
	}
	return f.File.ReadAt(p, offset)
}

func (f *fusedFile) Write(p []byte) (int, error) {
	return len(p), f.fuse.change(func() error {
		_, err := f.File.Write(p)
		return err
	})
}

func (f *fusedFile) Sync() error     { return f.fuse.change(f.File.Sync) }
func (f *fusedFile) SyncData() error { return f.fuse.change(f.File.SyncData) }

func (f *fusedFile) SyncTo(length int64) (fullSync bool, _ error) {
	err := f.fuse.change(func() (err error) {
		fullSync, err = f.File.SyncTo(length)
		return err
	})
	return fullSync, err
}

// Preallocate is only a hint, so a full disk is left to the write that follows.
func (f *fusedFile) Preallocate(offset, length int64) error {
	return f.fuse.change(func() error {
		_ = f.File.Preallocate(offset, length)
		return nil
	})
}

func (f *fusedFile) Close() error {
	if err := f.File.Close(); err != nil {
		f.fuse.blow(err)
	}
	return nil
}
