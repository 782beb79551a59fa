package robots

import "errors"

// ErrFull means that a file goes on past what is read.
var ErrFull = errors.New("the robots.txt goes on past what is read")

// Body is the sink of a file. It stops the download once it has more than will be parsed.
type Body struct{ Data []byte }

func (b *Body) Write(p []byte) (int, error) {
	if b.Data = append(b.Data, p...); len(b.Data) > MaxBytes {
		return len(p), ErrFull
	}
	return len(p), nil
}

// Rewind discards what was written.
func (b *Body) Rewind() error {
	b.Data = nil
	return nil
}
