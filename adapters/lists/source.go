package lists

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxWindow is also the most that the zstd command accepts unasked.
	maxWindow = 128 << 20
	maxLayers = 3
	headBytes = 512
)

// errEmptyPart is what opening a table of a folder gives if it has no rows.
var errEmptyPart = errors.New("it has no rows")

// source is an input that is being opened, and then what must be closed after it.
type source struct {
	Options
	// named is the format that the input's name suggests.
	named        string
	namedBySpark bool
	// isPart is set for a list of a folder, whose columns do not matter if it has no rows.
	isPart bool
	// mayLack lets JSON Lines do without a key that a flag names.
	mayLack bool
	// base is nil without a BaseURL.
	base *url.URL
	// sampleIsAll is set if no line is beyond the sample, and none in it is bad.
	sampleIsAll bool
	// live is set when reading ahead could mean waiting for a writer.
	live    bool
	closers []io.Closer
	// warning says how the sample may be misread.
	warning string
}

// isPlainList reports whether the list is given by itself, without a base or a needed
// column. Output folders know its rows by URL and meta, so how it is read must not change.
func (s *source) isPlainList() bool { return !s.isPart && s.base == nil && len(s.Needed) == 0 }

// listFault is an error in what is plainly meant as a list, so a folder does not pass it over.
type listFault struct{ error }

func (s *source) open(r io.Reader) (Reader, io.Closer, error) {
	reader, err := s.unwrap(r)
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return reader, s, nil
}

func (s *source) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// unwrap takes off any compression, and returns a reader for what is inside.
func (s *source) unwrap(r io.Reader) (Reader, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	s.base, _ = parseBase(s.BaseURL) // it was checked, and none gives nil
	whole := regularFile(r)
	s.live = whole == nil
	if _, isFile := r.(*os.File); isFile && s.live {
		r = io.MultiReader(r, slowEnd{})
	}
	for range maxLayers + 1 {
		head, rest, err := peek(r)
		if err != nil {
			return nil, err
		}
		switch {
		case isGzip(head):
			r = unpacker{"gzip", &gzipMembers{input: bufio.NewReaderSize(rest, readBytes)}}
		case isZstd(head):
			unpacked, err := zstd.NewReader(rest, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, damaged("zstd", err)
			}
			s.closers = append(s.closers, unpacked.IOReadCloser())
			r = unpacker{"zstd", unpacked}
		case isParquet(head) && (s.Format == "" || s.Format == formatParquet):
			return s.openParquet(whole, rest)
		case isParquet(head):
			return nil, fmt.Errorf("it is Parquet, not %s: leave out --format", s.Format)
		case s.Format == formatParquet:
			return nil, errors.New("it is not Parquet: leave out --format")
		default:
			return s.openText(head, rest)
		}
		whole = nil
	}
	return nil, fmt.Errorf("it is compressed more than %d times over", maxLayers)
}

// regularFile returns what is left to read of r, if that is a regular file.
func regularFile(r io.Reader) *io.SectionReader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, at, info.Size()-at)
}

// slowEnd holds back the end of a pipe for a moment. Ctrl-C kills a pipe's writer
// too, perhaps in the middle of a line, and that must not pass for the list's end:
// the pause lets the interrupt arrive first.
type slowEnd struct{}

func (slowEnd) Read([]byte) (int, error) {
	time.Sleep(100 * time.Millisecond)
	return 0, io.EOF
}

// peek returns the first bytes of r, and a reader of all of r. It waits for no
// more than the first line.
func peek(r io.Reader) (head []byte, all io.Reader, err error) {
	head = make([]byte, 0, headBytes)
	for err == nil && len(head) < headBytes && !isGzip(head) && !isZstd(head) && !bytes.ContainsAny(head, "\r\n") {
		var n int
		n, err = r.Read(head[len(head):headBytes])
		head = head[:len(head)+n]
	}
	if err != nil {
		if len(head) == 0 && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		r = ended{err}
	}
	return head, io.MultiReader(bytes.NewReader(head), r), nil
}

// ended repeats how a reader ended, since a terminal says so only once.
type ended struct{ err error }

func (e ended) Read([]byte) (int, error) { return 0, e.err }

// isParquet looks past the magic, which a column's name could begin with.
func isParquet(head []byte) bool {
	return len(head) > 4 && string(head[:4]) == "PAR1" && isControl(head[4])
}
