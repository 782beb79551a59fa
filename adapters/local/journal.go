package local

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/urlflow/urlflow/adapters/results"
	"github.com/urlflow/urlflow/internal/durable"
)

// resultsMark is the committed end of the results file. The last line's checksum
// tells our file from another that was put in its place.
type resultsMark struct {
	Length         int64  `json:"length"`
	LastLineLength int64  `json:"last_line_length"`
	LastLineCRC    uint32 `json:"last_line_crc"`
}

// journal appends to the results file.
type journal struct {
	log  *durable.Log
	mark resultsMark
	line []byte
}

func openJournal(path string, mark resultsMark, sync durable.SyncFunc) (*journal, error) {
	log, err := durable.OpenLog(path, mark.Length, sync)
	if err != nil {
		return nil, err
	}
	return &journal{log: log, mark: mark}, nil
}

func (j *journal) append(line *results.Line) error {
	j.line = line.Append(j.line[:0])
	return j.appendText(j.line)
}

func (j *journal) appendText(line []byte) error {
	_, err := j.log.Write(line)
	j.mark = resultsMark{Length: j.log.Len(), LastLineLength: int64(len(line)), LastLineCRC: crc32.ChecksumIEEE(line)}
	return err
}

// sync returns the file's new end, once that is on the disk.
func (j *journal) sync() (resultsMark, error) { return j.mark, j.log.Sync() }

func (j *journal) close() error { return j.log.Close() }

// checkResults fails unless the file at path is the one that mark describes. It
// may be longer only if a run was cut off while writing it.
func checkResults(path string, mark resultsMark, mayBeLonger bool) error {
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
