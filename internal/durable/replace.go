package durable

import (
	"os"
	"path/filepath"
)

// Replace puts data at path so that a reader, or a crash, finds either the old
// contents or the new. It goes through the file temp, on the same file system.
func Replace(path, temp string, data []byte, sync SyncFunc) error {
	if err := os.WriteFile(temp, data, 0o666); err != nil {
		return err
	}
	if err := sync(temp); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return sync(filepath.Dir(path))
}
