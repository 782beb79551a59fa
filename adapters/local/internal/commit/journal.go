package commit

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/urlflow/urlflow/adapters/local/internal/pebblestate"
	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/internal/durable"
)

// Journal appends to the results file.
type Journal struct {
	log  *durable.Log
	mark pebblestate.ResultsMark
	line []byte
}

// OpenJournal cuts the file at path back to the mark.
func OpenJournal(path string, mark pebblestate.ResultsMark, sync durable.SyncFunc) (*Journal, error) {
	log, err := durable.OpenLog(path, mark.Length, sync)
	if err != nil {
		return nil, err
	}
	return &Journal{log: log, mark: mark}, nil
}

func (j *Journal) append(line *results.Line) error {
	j.line = line.Append(j.line[:0])
	return j.AppendText(j.line)
}

// AppendText adds a line as it is.
func (j *Journal) AppendText(line []byte) error {
	_, err := j.log.Write(line)
	j.mark = pebblestate.ResultsMark{Length: j.log.Len(), LastLineLength: int64(len(line)), LastLineCRC: crc32.ChecksumIEEE(line)}
	return err
}

// Sync returns the file's new end, once that is on the disk.
func (j *Journal) Sync() (pebblestate.ResultsMark, error) { return j.mark, j.log.Sync() }

// Close drops what was not synced.
func (j *Journal) Close() error { return j.log.Close() }

// CheckResults fails unless the file at path is the one that mark describes. It
// may be longer only if a run was cut off while writing it.
func CheckResults(path string, mark pebblestate.ResultsMark, mayBeLonger bool) error {
	const advice = "put the original back, or choose another --out"
	if err := durable.CheckLength(path, mark.Length); err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it is only read

	// One byte more than the last line shows whether the file goes on.
	tail := make([]byte, mark.LastLineLength+1)
	n, err := file.ReadAt(tail, mark.Length-mark.LastLineLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	isOurs := crc32.ChecksumIEEE(tail[:mark.LastLineLength]) == mark.LastLineCRC && (n < len(tail) || mayBeLonger)
	switch {
	case isOurs:
		return nil
	case mark.Length == 0:
		return fmt.Errorf("%s is not from a run that this folder remembers, and will not be overwritten: move it, or choose another --out", path)
	}
	return fmt.Errorf("%s was changed after urlflow wrote it, and will not be overwritten: %s", path, advice)
}
