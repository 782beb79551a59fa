package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// maxHeadBytes bounds the head of a record, and that of the answer inside it.
const maxHeadBytes = 1 << 20

var errNotWARC = errors.New("it is not a WARC record")

// location is where a record begins.
type location struct {
	// member is the offset of a gzip member in the file, or 0 in a plain one.
	// skip is how many plain bytes lie between there and the record.
	member, skip int64
}

// record is valid until the next is read.
type record struct {
	at     location
	header textproto.MIMEHeader
	block  io.Reader
}

// records reads a WARC file that is plain, or gzip with any number of records in a member.
type records struct {
	file *os.File
	raw  *counted
	// member is nil in a plain file.
	member      *gzip.Reader
	memberStart int64
	plain       *counted
	block       *exactly
}

func openRecords(path string, at location) (_ *records, err error) {
	r := &records{}
	if r.file, err = os.Open(path); err != nil {
		return nil, err
	}
	r.raw = newCounted(r.file)
	r.plain = r.raw
	if err = r.seek(at); err != nil {
		return nil, errors.Join(err, r.file.Close())
	}
	return r, nil
}

func (r *records) seek(at location) error {
	var signature [2]byte
	_, _ = r.file.ReadAt(signature[:], 0) // a shorter file is no gzip
	isGzip, offset := string(signature[:]) == "\x1f\x8b", at.skip
	if isGzip {
		offset = at.member
	}
	r.raw.source.taken = offset
	if _, err := r.file.Seek(offset, io.SeekStart); err != nil || !isGzip {
		return err
	}
	r.member = new(gzip.Reader)
	r.plain = newCounted(r.member)
	if err := r.nextMember(); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, r.plain, at.skip)
	return err
}

func (r *records) nextMember() error {
	r.memberStart = r.raw.offset()
	err := r.member.Reset(r.raw.Reader)
	r.member.Multistream(false)
	r.plain.source.taken = 0
	return err
}

// next returns io.EOF after the last record.
func (r *records) next() (record, error) {
	if err := r.skipToRecord(); err != nil {
		return record{}, err
	}
	found := record{at: location{r.memberStart, r.plain.offset()}}
	if start, _ := r.plain.Peek(len("WARC/")); string(start) != "WARC/" {
		return found, errNotWARC
	}
	r.plain.source.stopAt = r.plain.source.taken + maxHeadBytes
	head := textproto.NewReader(r.plain.Reader)
	_, err := head.ReadLine()
	if err == nil {
		found.header, err = head.ReadMIMEHeader()
	}
	r.plain.source.stopAt = 0
	length, lengthErr := strconv.ParseUint(strings.TrimSpace(found.header.Get("Content-Length")), 10, 63)
	if err != nil || lengthErr != nil {
		return found, fmt.Errorf("its head is cut short or damaged: %w", errNotWARC)
	}
	r.block = &exactly{r.plain, int64(length)}
	found.block = r.block
	return found, nil
}

// skipToRecord passes the rest of the last block, and the blank lines after it.
func (r *records) skipToRecord() error {
	if r.block != nil {
		if _, err := io.Copy(io.Discard, r.block); err != nil {
			return err
		}
	}
	for {
		switch c, err := r.plain.ReadByte(); {
		case errors.Is(err, io.EOF) && r.member != nil:
			if err := r.nextMember(); err != nil {
				return err
			}
		case err != nil:
			return err
		case c != '\r' && c != '\n':
			return r.plain.UnreadByte()
		}
	}
}

// inDamagedMember reads the present member to its end, where its checksum is. One that is
// merely torn is right as far as it goes.
func (r *records) inDamagedMember() bool {
	if r.member == nil {
		return false
	}
	_, err := io.Copy(io.Discard, r.plain.source)
	return err != nil && !errors.Is(err, io.ErrUnexpectedEOF)
}

func (r *records) close() { _ = r.file.Close() } // it was only read

// counted is a buffered reader that knows how far it has come.
type counted struct {
	*bufio.Reader
	source *meter
}

func newCounted(source io.Reader) *counted {
	m := &meter{source: source}
	return &counted{bufio.NewReaderSize(m, 32<<10), m}
}

func (c *counted) offset() int64 { return c.source.taken - int64(c.Buffered()) }

type meter struct {
	source io.Reader
	// stopAt, unless zero, is how much may be taken.
	taken, stopAt int64
}

func (m *meter) Read(p []byte) (int, error) {
	if m.stopAt > 0 && m.taken >= m.stopAt {
		return 0, errors.New("a head is too long")
	}
	n, err := m.source.Read(p)
	m.taken += int64(n)
	return n, err
}

// exactly gives a number of bytes, and fails if there are fewer.
type exactly struct {
	source io.Reader
	left   int64
}

func (e *exactly) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.source.Read(p[:min(int64(len(p)), e.left)])
	if e.left -= int64(n); errors.Is(err, io.EOF) && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
