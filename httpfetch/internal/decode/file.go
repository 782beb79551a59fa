package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxAhead bounds how much of a packed file is held while it decodes to nothing.
const maxAhead = 4 << 20

var errNoData = errors.New("it goes on for megabytes without any data")

// keepFile handles the last labels of a packed file, which all name its own format.
// It undoes those under which there is still such a file.
func (r *Reader) keepFile(labels int, options Options) error {
	for ; ; labels-- {
		input, sample, err := r.peek(fileSampleBytes)
		if err != nil || options.Own.BeliedBy(sample) {
			return err
		}
		if labels == 0 || !options.Own.isTwiceIn(sample) {
			return r.check(input, options.Own)
		}
		if err := r.undo(options.Own, options); err != nil {
			return err
		}
	}
}

// isTwiceIn reports whether a sample in this coding decodes to more of it.
func (c Coding) isTwiceIn(sample []byte) bool {
	outer := c.try(sample)
	if c != Brotli {
		return c.signs(outer.output)
	}
	// Any bytes may begin as a stream that stores its data, but not as one that packs it.
	inner := c.try(outer.output)
	return inner.whole && len(inner.output) > 0 || inner.cut && len(inner.output) > len(outer.output)
}

// check makes r give the input as it is, and fail unless that is a sound file.
func (r *Reader) check(input io.Reader, format Coding) error {
	file := &checked{input: input}
	decoder, err := format.open(bufio.NewReader(io.TeeReader(input, &file.ahead)), false)
	if err != nil {
		return err
	}
	file.decoder = decoder
	r.Reader, r.decoders = file, append(r.decoders, decoder)
	return nil
}

// checked gives the bytes that its decoder has read, and then the rest of the input.
type checked struct {
	input, decoder io.Reader
	ahead          backlog
	decoded        bool
}

// Read may give nothing, so that its caller can give up on a file that decodes for ever.
func (c *checked) Read(p []byte) (int, error) {
	if c.ahead.Len() == 0 && !c.decoded {
		_, err := c.decoder.Read(p)
		if c.decoded = errors.Is(err, io.EOF); err != nil && !c.decoded {
			return 0, err
		}
	}
	switch {
	case c.ahead.Len() > 0:
		return c.ahead.Read(p)
	case c.decoded:
		return c.input.Read(p)
	default:
		return 0, nil
	}
}

type backlog struct{ bytes.Buffer }

func (b *backlog) Write(p []byte) (int, error) {
	if b.Len() > maxAhead {
		return 0, errNoData
	}
	return b.Buffer.Write(p)
}
