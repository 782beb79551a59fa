// Package decode undoes the content codings of an HTTP body, as far as its
// labels are true.
package decode

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
)

// Accepted is the value of Accept-Encoding for the codings that are decoded.
const Accepted = "gzip, deflate, br, zstd"

const (
	maxCodings = 4
	// sampleBytes is how much of a body is looked at to judge a label.
	sampleBytes = 32 << 10
	// fileSampleBytes holds the first block of any zstd stream, which decodes only as a whole.
	fileSampleBytes = 160 << 10
)

// ErrTooLarge means that a decoded layer passed the limit.
var ErrTooLarge = errors.New("the decoded body is too large")

// Codings returns the codings that Content-Encoding values name, outermost first.
// It returns none if any is unknown, since the body then stays as received.
func Codings(labels []string) (codings []Coding) {
	for _, label := range labels {
		for name := range strings.SplitSeq(label, ",") {
			name = strings.ToLower(strings.TrimSpace(name))
			if meansNoCoding(name) {
				continue
			}
			coding, known := codingNamed(name)
			if !known || len(codings) == maxCodings {
				return nil
			}
			codings = append(codings, coding)
		}
	}
	slices.Reverse(codings)
	return codings
}

// Options say what is known of a body beside its labels.
type Options struct {
	// Limit is how many bytes a layer may decode to, unless it is zero.
	Limit int64
	// Own is the format of the file itself, if it is a packed one.
	Own Coding
	// Framed is set if the body ends where its sender meant it to, and not just where
	// a connection did. A gzip or zlib stream may then lack its checksum.
	Framed bool
}

// Reader gives a body without its codings, and passes over a label that the bytes
// belie. It fails with io.ErrUnexpectedEOF if a coded stream ends early, and may leave
// unread what follows the end of one.
type Reader struct {
	io.Reader
	decoders []io.Closer
}

// NewReader reads the start of body.
func NewReader(body io.Reader, codings []Coding, options Options) (*Reader, error) {
	r := &Reader{Reader: body}
	for slices.ContainsFunc(codings, func(c Coding) bool { return c != options.Own }) {
		if err := r.undo(codings[0], options); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		codings = codings[1:]
	}
	if len(codings) > 0 {
		if err := r.keepFile(len(codings), options); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// peek returns the start of what r gives, and the reader that it is now read through.
func (r *Reader) peek(size int) (*bufio.Reader, []byte, error) {
	input := bufio.NewReaderSize(r.Reader, size)
	r.Reader = input
	sample, err := input.Peek(size)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return input, sample, err
}

// undo takes off one coding, if the body has it.
func (r *Reader) undo(coding Coding, options Options) error {
	input, sample, err := r.peek(sampleBytes)
	if err != nil {
		return err
	}
	if actual, padding := coding.mistakenFor(sample); actual != "" && actual != options.Own {
		coding = actual
		_, _ = input.Discard(padding) // it is in the buffer
	} else if coding.BeliedBy(sample) {
		return nil
	}
	decoder, err := coding.open(input, options.Framed)
	if err != nil {
		return err
	}
	r.Reader, r.decoders = decoder, append(r.decoders, decoder)
	if options.Limit > 0 {
		r.Reader = &capped{decoder, options.Limit}
	}
	return nil
}

// Close frees the decoders, and leaves the body open.
func (r *Reader) Close() error {
	for _, decoder := range r.decoders {
		_ = decoder.Close() // it only repeats an error of Read
	}
	return nil
}

type capped struct {
	source io.Reader
	left   int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	if c.left -= int64(n); c.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}
