package lists

import (
	"bytes"
	"crypto/sha256"
	"io"
	"slices"
	"unicode/utf8"
)

const readBytes = 64 << 10

// line is a line of UTF-8 without its ending.
type line struct {
	text   []byte
	number int
	// bad is set, and text is empty, if the line could not be read.
	bad *Row
}

// kept returns the line with a text that outlives the next read.
func (l line) kept() line {
	l.text = bytes.Clone(l.text)
	return l
}

// lineReader splits text at LF, CRLF and CR.
type lineReader struct {
	input io.Reader
	// err is how the input ended, once it has.
	err error
	// unsplit is the part of buffer that was read and not yet returned.
	buffer, unsplit []byte
	number          int
	afterCR         bool
	// again has the lines that were put back, the next one last.
	again []line
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{input: r, buffer: make([]byte, readBytes)}
}

// replay returns a reader of nothing but lines.
func replay(lines []line) *lineReader {
	r := &lineReader{err: io.EOF}
	r.putBack(lines)
	return r
}

// putBack makes lines, which must have been kept, the next to be read.
func (r *lineReader) putBack(lines []line) {
	for _, l := range slices.Backward(lines) {
		r.again = append(r.again, l)
	}
}

// next returns a line that is valid until the next call. A last line that an
// error cut short is not returned.
func (r *lineReader) next() (line, error) {
	if last := len(r.again) - 1; last >= 0 {
		l := r.again[last]
		r.again = slices.Delete(r.again, last, last+1)
		return l, nil
	}
	text, complete, err := r.piece()
	if err != nil {
		return line{}, err
	}
	r.number++
	if !complete || len(text) > MaxRowBytes {
		return r.skipLong(text, complete)
	}
	if !utf8.Valid(text) {
		converted, ok := toUTF8(text)
		if !ok {
			return line{number: r.number, bad: new(badRow(text, r.number, problemEncoding))}, nil
		}
		text = converted
	}
	// Files that were joined have a mark at each joint.
	return line{text: bytes.TrimPrefix(text, []byte(byteOrderMark)), number: r.number}, nil
}

func (r *lineReader) skipLong(text []byte, complete bool) (line, error) {
	row, digest := badRow(text, r.number, problemTooLong), sha256.New()
	digest.Write(text)
	for !complete {
		var err error
		if text, complete, err = r.piece(); err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			break
		} else if err != nil {
			return line{}, err
		}
		digest.Write(text)
	}
	digest.Sum(row.Digest[:0])
	return line{number: r.number, bad: &row}, nil
}

// piece returns the rest of a line or, if that is longer than a row, a part of it.
func (r *lineReader) piece() (text []byte, complete bool, err error) {
	for searched := 0; ; r.fill() {
		if r.afterCR && len(r.unsplit) > 0 {
			r.unsplit, r.afterCR = bytes.TrimPrefix(r.unsplit, []byte("\n")), false
		}
		text = r.unsplit
		if end := lineEnd(text, searched); end >= 0 {
			r.unsplit, r.afterCR = text[end+1:], text[end] == '\r'
			return text[:end], true, nil
		}
		atEnd := r.err == io.EOF //nolint:errorlint // only a bare EOF is the end
		if len(text) > MaxRowBytes || atEnd && len(text) > 0 {
			r.unsplit = nil
			return text, atEnd, nil
		}
		if r.err != nil {
			return nil, false, r.err
		}
		searched = len(text)
	}
}

// fill reads once.
func (r *lineReader) fill() {
	held := len(r.unsplit)
	if held == len(r.buffer) {
		r.buffer = make([]byte, min(2*held, MaxRowBytes+1))
	}
	if held == cap(r.unsplit) { // there is no room after it
		r.unsplit = r.buffer[:copy(r.buffer, r.unsplit)]
	}
	var n int
	n, r.err = r.input.Read(r.unsplit[held:cap(r.unsplit)])
	r.unsplit = r.unsplit[:held+n]
}

// lineEnd finds the first CR or LF in text[from:]. It searches in short steps, so
// that a file with only one of them is not scanned to the end for the other.
func lineEnd(text []byte, from int) int {
	const step = 256
	for ; from < len(text); from += step {
		part := text[from:min(from+step, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		}
		if lf >= 0 {
			return from + lf
		}
	}
	return -1
}
