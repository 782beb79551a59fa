// Package lists reads the rows of URL lists as a stream.
package lists

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MaxRowBytes is the length of the longest row that is read.
const MaxRowBytes = 1 << 20

const problemTooLong = "the row is over 1 MiB"

// Row is one URL with what came beside it.
type Row struct {
	// URL is as given. In a row with a Problem it is the start of the row's text.
	URL string
	// Meta is the row's other columns as a JSON object, or empty.
	Meta string
	// Line is where the row begins, counted from 1. In Parquet it is the row's number.
	Line int
	// Problem says why the row could not be read, if so.
	Problem string
	// Digest then covers all of the row's text, and tells it from other bad rows.
	Digest [sha256.Size]byte
}

// badRow is the row for text that could not be read.
func badRow(text []byte, line int, problem string) Row {
	const shown = 200
	start := strings.ToValidUTF8(string(text[:min(len(text), shown)]), "")
	return Row{URL: start, Line: line, Problem: problem, Digest: sha256.Sum256(text)}
}

// Reader gives rows in order.
type Reader interface {
	// Next returns the next row, as soon as the input has it, or io.EOF after
	// the last. A bad row is a row with a Problem, not an error.
	Next() (Row, error)
}

// Input is a list that has not been opened yet.
type Input struct {
	// Name is for people.
	Name string
	// Key is the same for the same input in a later run, from any directory.
	Key string
	// OnDisk is set for a regular file, whose rows wait for no other program.
	OnDisk bool
	// Open may block until the input's first bytes arrive. It is nil for a folder.
	Open func() (Reader, io.Closer, error)
	// PassedOver names, for people, what a folder has beside its lists.
	PassedOver string
	// Warning says how the list may be misread, once [Input.Judge] has looked.
	Warning string
	parts   []Input
}

// Lists returns the lists of a folder, and any other input as it is.
func (in Input) Lists() []Input {
	if in.Open == nil {
		return in.parts
	}
	return []Input{in}
}

// Error means that an input could not be read.
type Error struct {
	Name string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot read %s: %v", e.Name, e.cause()) }

// cause is Err without the name.
func (e *Error) cause() error {
	if pathErr, ok := errors.AsType[*fs.PathError](e.Err); ok {
		return pathErr.Err
	}
	return e.Err
}

func (e *Error) Unwrap() error { return e.Err }

// Judge opens a list and closes it again, to learn what its start shows.
func (in *Input) Judge() error {
	_, closer, err := in.Open()
	if err != nil {
		return err
	}
	if src, ok := closer.(*source); ok {
		in.Warning = src.warning
	}
	return closer.Close()
}

// Each opens one of [Input.Lists] and calls yield with every row, until that returns
// false. Its error is an [*Error].
func (in Input) Each(yield func(Row) bool) error {
	reader, closer, err := in.Open()
	if err != nil {
		return &Error{in.Name, err}
	}
	defer func() { _ = closer.Close() }() // it was only read
	for {
		row, err := reader.Next()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a broken input, not its end
			return nil
		case err != nil:
			return &Error{in.Name, err}
		case !yield(row):
			return nil
		}
	}
}

// File is the list in the file at path. Opening it reads the start of the file, and
// fails if that shows it to be no list, or leaves its layout in doubt.
func File(path string, options Options) Input { return fileInput(path, source{Options: options}) }

// fileInput opens the file with a copy of pattern each time.
func fileInput(path string, pattern source) Input {
	info, err := os.Stat(path)
	return Input{Name: path, Key: keyOf(path), OnDisk: err == nil && info.Mode().IsRegular(), Open: func() (Reader, io.Closer, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		src := pattern
		src.named, src.closers = formatByName(path), []io.Closer{file}
		src.namedBySpark = sparkName.MatchString(filepath.Base(path))
		return src.open(file)
	}}
}

func keyOf(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Stream is the list that r gives. It leaves r open.
func Stream(name string, r io.Reader, options Options) Input {
	return Input{Name: name, Key: name, Open: func() (Reader, io.Closer, error) {
		src := &source{Options: options}
		return src.open(r)
	}}
}

// Arguments is a list of URLs from the command line.
func Arguments(urls []string) Input {
	const name = "the command line"
	return Input{Name: name, Key: name, Open: func() (Reader, io.Closer, error) {
		return &argumentReader{urls: urls}, io.NopCloser(nil), nil
	}}
}

type argumentReader struct{ urls []string }

func (r *argumentReader) Next() (Row, error) {
	if len(r.urls) == 0 {
		return Row{}, io.EOF
	}
	row := Row{URL: r.urls[0]}
	r.urls = r.urls[1:]
	return row, nil
}
