package durable

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Log is a file that only grows, and whose committed length is recorded
// elsewhere. Whatever lies past that length after a crash is cut off.
type Log struct {
	file   *os.File
	buffer *bufio.Writer
	sync   SyncFunc
	length int64
	synced int64
}

// CheckLength fails if the file at path has lost some of its committed bytes.
func CheckLength(path string, committed int64) error {
	var size int64
	switch info, err := os.Stat(path); {
	case err == nil:
		size = info.Size()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if size < committed {
		return fmt.Errorf("%s has %d bytes, but %d were written to it: it was cut short, moved or deleted",
			path, size, committed)
	}
	return nil
}

// OpenLog opens or creates the file at path, and cuts it back to its committed length.
func OpenLog(path string, committed int64, sync SyncFunc) (*Log, error) {
	if err := CheckLength(path, committed); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	_, err = file.Seek(committed, io.SeekStart)
	if err = errors.Join(err, file.Truncate(committed), sync(path, filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	const bufferSize = 256 << 10
	return &Log{file: file, buffer: bufio.NewWriterSize(file, bufferSize), sync: sync, length: committed, synced: committed}, nil
}

// Write appends p. Nothing is durable before Sync.
func (l *Log) Write(p []byte) (int, error) {
	n, err := l.buffer.Write(p)
	l.length += int64(n)
	// A large write reaches the disk as it goes, so that no one sync takes long.
	const stride = 32 << 20
	if err == nil && l.length/stride > (l.length-int64(n))/stride {
		err = l.file.Sync()
	}
	return n, err
}

// Len is the length of the file with all that was written.
func (l *Log) Len() int64 { return l.length }

// Sync returns once all that was written is on the disk.
func (l *Log) Sync() error {
	if l.synced == l.length {
		return nil
	}
	if err := l.buffer.Flush(); err != nil {
		return err
	}
	if err := l.sync(l.file.Name()); err != nil {
		return err
	}
	l.synced = l.length
	return nil
}

// Close drops what was written after the last Sync, and closes the file.
func (l *Log) Close() error {
	var err error
	if l.synced != l.length {
		err = l.file.Truncate(l.synced)
	}
	return errors.Join(err, l.file.Close())
}
