package since

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/results"
)

// A table is a stamp, the number of home slots, and then slots of an entry or zeros. Entries
// are in order of key, each in its key's home or the first free slot after it. So it is
// written from start to end, and nearly every look-up is one read.
const (
	headerBytes = sha256.Size + 8
	entryBytes  = 16
	slotsAtOnce = 32
)

// entry says where the line for a key begins.
type entry struct {
	key    uint64
	offset int64
}

// keyOf is never zero. If two URLs share a key, one of them is missed.
func keyOf(url []byte) uint64 {
	sum := sha256.Sum256(url)
	return binary.BigEndian.Uint64(sum[:]) | 1
}

func (e entry) write(out *bufio.Writer) {
	text := binary.BigEndian.AppendUint64(out.AvailableBuffer(), e.key)
	_, _ = out.Write(binary.BigEndian.AppendUint64(text, uint64(e.offset))) // Flush has the first error
}

func decodeEntry(text []byte) entry {
	return entry{binary.BigEndian.Uint64(text), int64(binary.BigEndian.Uint64(text[8:]))}
}

// homeOf spreads keys over the homes, and keeps their order.
func homeOf(key, homes uint64) uint64 {
	home, _ := bits.Mul64(key, homes)
	return home
}

// stamp stands for the results that a table was built from, and for its layout.
type stamp [sha256.Size]byte

func stampOf(dir string, folder *results.Folder) (stamp, error) {
	const layout = 1
	dir, err := filepath.Abs(dir)
	return sha256.Sum256(fmt.Appendln(nil, layout, dir, folder.Size(), folder.Modified().UnixNano())), err
}

// tableWriter takes entries in order of key.
type tableWriter struct {
	out         *bufio.Writer
	homes, next uint64
}

func newTableWriter(out *bufio.Writer, s stamp, entries uint64) *tableWriter {
	w := &tableWriter{out: out, homes: entries + entries/3}
	_, _ = out.Write(binary.BigEndian.AppendUint64(s[:], w.homes)) // Flush has the first error
	return w
}

func (w *tableWriter) add(e entry) {
	w.skipTo(homeOf(e.key, w.homes))
	e.write(w.out)
	w.next++
}

func (w *tableWriter) skipTo(slot uint64) {
	for ; w.next < slot; w.next++ {
		entry{}.write(w.out)
	}
}

// finish fills up the homes, so that a table that was cut short can be told.
func (w *tableWriter) finish() error {
	w.skipTo(w.homes)
	return w.out.Flush()
}

type table struct {
	file  *os.File
	homes uint64
}

// openTable fails unless the file is a table with that stamp.
func openTable(path string, want stamp) (*table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var header [headerBytes]byte
	_, readErr := io.ReadFull(file, header[:])
	size, seekErr := file.Seek(0, io.SeekEnd)
	homes := binary.BigEndian.Uint64(header[len(want):])
	if readErr != nil || seekErr != nil || stamp(header[:]) != want || homes > uint64(size-headerBytes)/entryBytes {
		return nil, errors.Join(fmt.Errorf("%s does not fit the results", path), readErr, seekErr, file.Close())
	}
	return &table{file, homes}, nil
}

func (t *table) find(key uint64) (offset int64, found bool, _ error) {
	var slots [slotsAtOnce * entryBytes]byte
	for at := headerBytes + int64(homeOf(key, t.homes))*entryBytes; ; at += int64(len(slots)) {
		n, err := t.file.ReadAt(slots[:], at)
		for rest := slots[:n]; len(rest) >= entryBytes; rest = rest[entryBytes:] {
			if e := decodeEntry(rest); e.key == 0 || e.key >= key {
				return e.offset, e.key == key, nil
			}
		}
		if errors.Is(err, io.EOF) {
			return 0, false, nil
		} else if err != nil {
			return 0, false, err
		}
	}
}
