package lists

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile makes a file that never has a name, where the file system can.
func namelessFile() (*os.File, error) {
	if file, err := os.OpenFile(os.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return unlinkedFile()
}
