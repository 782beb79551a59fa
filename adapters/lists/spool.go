package lists

import (
	"fmt"
	"io"
	"os"
)

const maxSpoolBytes = 32 << 30

// spool copies r to a temporary file that has no name, and so ends with the process.
func (s *source) spool(r io.Reader) (*io.SectionReader, error) {
	file, err := namelessFile()
	if err != nil {
		return nil, fmt.Errorf("it is Parquet that is compressed or piped, which needs a temporary file (set TMPDIR): %v", err) //nolint:errorlint // Error would show only a wrapped PathError
	}
	s.closers = append(s.closers, file)
	size, err := io.Copy(file, io.LimitReader(r, maxSpoolBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("copying it to %s: %v", os.TempDir(), err) //nolint:errorlint // as above
	case size > maxSpoolBytes:
		return nil, fmt.Errorf("it is compressed or piped Parquet of over %d GiB: give the plain file", maxSpoolBytes>>30)
	}
	return io.NewSectionReader(file, 0, size), nil
}

// unlinkedFile makes a temporary file and removes its name before anything is written.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "urlflow-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		// Windows removes only closed files.
		_, _ = file.Close(), os.Remove(file.Name())
		return nil, err
	}
	return file, nil
}
