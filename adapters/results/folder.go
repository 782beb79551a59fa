package results

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	maxStatus = 16 << 20
	readBytes = 256 << 10
)

// Folder is an output folder as it was when it was opened. It takes no lock and
// needs only the results and the status, so a run may be at work meanwhile.
type Folder struct {
	// Status is zero if StatusErr says why it could not be read.
	Status    Status
	StatusErr error

	// file is nil if the run has only just begun.
	file *os.File
	// size ends the reading, since a run could add lines as fast as they are read.
	size     int64
	modified time.Time
}

// Open fails if dir is not an output folder.
func Open(dir string) (*Folder, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no run: there is no such folder", dir)
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s holds no run: it is a file; give the folder that --out named", dir)
	}
	// The status is read first, so that the results are never behind it.
	f := new(Folder)
	f.Status, f.StatusErr = readStatus(filepath.Join(dir, StatusFile))
	file, err := os.Open(filepath.Join(dir, File))
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.StatusErr != nil:
		return nil, fmt.Errorf("%s holds no run: it has no %s", dir, File)
	case errors.Is(err, fs.ErrNotExist) && f.Status.Done == 0:
		return f, nil
	case err != nil:
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.file, f.size, f.modified = file, info.Size(), info.ModTime()
	return f, nil
}

func readStatus(path string) (Status, error) {
	file, err := os.Open(path)
	if err != nil {
		return Status{}, err
	}
	defer file.Close()
	var status Status
	if err := json.NewDecoder(io.LimitReader(file, maxStatus)).Decode(&status); err != nil {
		return Status{}, err
	}
	return status, nil
}

// Size is the length that the results had.
func (f *Folder) Size() int64 { return f.size }

// Modified is when the results had last been written to.
func (f *Folder) Modified() time.Time { return f.modified }

// Close lets go of the results.
func (f *Folder) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// ErrUnreadable is how the visitor of [Folder.Lines] says that a line is no result.
var ErrUnreadable = errors.New("the line is no result")

// Unreadable counts the lines that are no result.
type Unreadable struct {
	Lines int64
	// First is the number of the first such line, from 1.
	First int64
}

// Lines calls visit with each line and its newline, from the first line on every
// call. The text is valid until visit returns. Any error of visit's but
// [ErrUnreadable] ends the reading. A line over maxBytes is unreadable too, and a
// last line without its end is passed over: it is being written, or was torn.
func (f *Folder) Lines(ctx context.Context, maxBytes int, visit func(text []byte) error) (Unreadable, error) {
	return f.LinesWithOffsets(ctx, maxBytes, func(_ int64, text []byte) error { return visit(text) })
}

// LinesWithOffsets is [Folder.Lines] for a visitor that wants to know where each line begins.
func (f *Folder) LinesWithOffsets(ctx context.Context, maxBytes int, visit func(offset int64, text []byte) error) (bad Unreadable, _ error) {
	if f.file == nil {
		return bad, ctx.Err()
	}
	section := io.NewSectionReader(f.file, 0, f.size)
	lines := bufio.NewReaderSize(section, readBytes)
	for number := int64(1); ctx.Err() == nil; number++ {
		taken, _ := section.Seek(0, io.SeekCurrent) // that cannot fail
		offset := taken - int64(lines.Buffered())
		text, err := readLine(lines, maxBytes)
		if err == nil {
			err = visit(offset, text)
		} else if errors.Is(err, io.EOF) {
			return bad, nil
		}
		if errors.Is(err, ErrUnreadable) {
			if bad.Lines++; bad.Lines == 1 {
				bad.First = number
			}
		} else if err != nil {
			return bad, err
		}
	}
	return bad, ctx.Err()
}

// LineAt returns the text from an offset to the end of its line. The error is [ErrUnreadable]
// if that is over maxBytes, or has no end. It is safe for concurrent use.
func (f *Folder) LineAt(offset int64, maxBytes int) ([]byte, error) {
	const usualLine = 1 << 10
	if offset < 0 || offset >= f.size {
		return nil, ErrUnreadable
	}
	text, err := readLine(bufio.NewReaderSize(io.NewSectionReader(f.file, offset, f.size-offset), usualLine), maxBytes)
	if errors.Is(err, io.EOF) {
		return nil, ErrUnreadable
	}
	return text, err
}

func readLine(lines *bufio.Reader, maxBytes int) ([]byte, error) {
	text, err := lines.ReadSlice('\n')
	var start []byte
	for errors.Is(err, bufio.ErrBufferFull) {
		if len(start) <= maxBytes {
			start = append(start, text...)
		}
		text, err = lines.ReadSlice('\n')
	}
	switch {
	case err != nil:
		return nil, err
	case len(start)+len(text) > maxBytes:
		return nil, ErrUnreadable
	case start != nil:
		return append(start, text...), nil
	}
	return text, nil
}
