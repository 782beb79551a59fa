// Package decode undoes the content codings of an HTTP body, as far as its
// labels are true.
package decode

import (
	"bufio"
	"bytes"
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
)

// ErrTooLarge means that a decoded layer passed the limit.
var ErrTooLarge = errors.New("the decoded body is too large")

// Codings returns the codings that Content-Encoding values name, outermost first.
// It returns none if any is unknown, since the body then stays as received.
func Codings(labels []string) (codings []Coding) {
	for _, label := range labels {
		for name := range strings.SplitSeq(label, ",") {
			name = strings.ToLower(strings.TrimSpace(name))
			if name == "" || name == "identity" {
				continue
			}
			coding := codingNamed(name)
			if coding == nil || len(codings) == maxCodings {
				return nil
			}
			codings = append(codings, coding)
		}
	}
	slices.Reverse(codings)
	return codings
}

// Reader gives a body without its codings. From the first label that the bytes
// belie, it gives them as they are. It fails with io.ErrUnexpectedEOF if a coded
// stream ends early, and does not read what follows the end of one.
type Reader struct {
	io.Reader
	decoders []io.Closer
}

// NewReader reads the start of body. No layer may decode to more than limit
// bytes, unless that is zero.
func NewReader(body io.Reader, codings []Coding, limit int64) (*Reader, error) {
	r := &Reader{Reader: body}
	for _, coding := range codings {
		input := bufio.NewReaderSize(r.Reader, sampleBytes)
		sample, err := input.Peek(sampleBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, errors.Join(err, r.Close())
		}
		open := coding(sample)
		if open == nil {
			r.Reader = input
			break
		}
		decoder, err := open(input)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.Reader, r.decoders = decoder, append(r.decoders, decoder)
		if limit > 0 {
			r.Reader = &capped{decoder, limit}
		}
	}
	return r, nil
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

// decodes tries a decoder on the start of a body, for codings that have no signature.
func decodes(open opener, sample []byte) bool {
	const enough = 1 << 20
	input := bufio.NewReader(bytes.NewReader(sample))
	decoder, err := open(input)
	if err != nil {
		return false
	}
	defer decoder.Close()
	switch _, err := io.CopyN(io.Discard, decoder, enough); {
	case err == nil:
		return true
	case errors.Is(err, io.EOF):
		// A few bytes of anything may happen to be a whole stream.
		_, err := input.Peek(1)
		return err != nil || !looksPlain(sample)
	default:
		return errors.Is(err, io.ErrUnexpectedEOF) && !looksPlain(sample)
	}
}
