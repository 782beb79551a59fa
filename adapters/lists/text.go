package lists

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
)

// textReader reads one URL a line. Blank lines and lines that begin with # are skipped.
type textReader struct {
	input *bufio.Reader
	line  int
}

func newTextReader(r io.Reader) *textReader {
	return &textReader{input: bufio.NewReaderSize(r, MaxRowBytes+len("\r\n"))}
}

func (r *textReader) Next() (Row, error) {
	for {
		text, err := r.input.ReadSlice('\n')
		r.line++
		if errors.Is(err, bufio.ErrBufferFull) {
			return r.skipLongLine(text)
		}
		if err != nil && (len(text) == 0 || !errors.Is(err, io.EOF)) {
			return Row{}, err
		}
		text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
		if len(text) > 0 && text[0] != '#' {
			return Row{URL: string(text), Line: r.line}, nil
		}
	}
}

func (r *textReader) skipLongLine(text []byte) (Row, error) {
	const shown = 200
	row := Row{
		URL:     strings.ToValidUTF8(string(text[:shown]), ""),
		Line:    r.line,
		Problem: fmt.Sprintf("the row is over %d bytes", MaxRowBytes),
	}
	digest := sha256.New()
	digest.Write(text)
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		text, err = r.input.ReadSlice('\n')
		digest.Write(text)
	}
	digest.Sum(row.Digest[:0])
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return row, err
}
