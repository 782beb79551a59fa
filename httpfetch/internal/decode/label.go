package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// BeliedBy reports whether a body that begins with sample was never in this coding.
// One that was, and is damaged, is left for the decoder to refuse.
func (c Coding) BeliedBy(sample []byte) bool {
	switch {
	case len(sample) == 0:
		return true
	case c.signs(sample):
		return false
	case c == Gzip:
		return !resembles(sample, gzipSignature)
	case c == Zstd:
		return !resembles(sample, zstdSignature)
	case isKnownFile(sample) || isUnicode(sample):
		return !c.try(sample).whole
	case isLegacyText(sample):
		trial := c.try(sample)
		return !trial.whole && !c.passesForText(sample, trial)
	default:
		return false
	}
}

// mistakenFor returns the coding that a sample under this label is plainly in, if any, and
// the length of the white space that a script has printed before it.
func (c Coding) mistakenFor(sample []byte) (actual Coding, padding int) {
	switch trimmed := bytes.TrimLeft(sample, " \t\r\n\ufeff"); {
	case Gzip.signs(trimmed):
		return Gzip, len(sample) - len(trimmed)
	case Zstd.signs(sample):
		return Zstd, 0
	case c != Deflate && isZlibHeader(sample[:min(len(sample), 2)]):
		if t := Deflate.try(sample); t.whole || t.cut && len(sample) == sampleBytes {
			return Deflate, 0
		}
	}
	return "", 0
}

// passesForText reports whether a sample that looks like text is a short stream all the same.
func (c Coding) passesForText(sample []byte, t trial) bool {
	if c == Brotli {
		// This is the header of a block that stores up to 512 bytes as they are.
		return len(sample) > 2 && sample[0]&0x71 == 1 && sample[2] == 0x80
	}
	// By chance text decodes too, but not to as much text.
	return len(sample) < shortBytes && len(t.output) > len(sample)/2 && isUnicode(t.output)
}

// resembles reports whether a sample begins with what is left of a signature.
func resembles(sample []byte, signature string) bool {
	same := 0
	for i := range min(len(sample), len(signature)) {
		if sample[i] == signature[i] {
			same++
		}
	}
	return same > 0 && !isKnownFile(sample) && !isUnicode(sample) && (same > 1 || !isLegacyText(sample))
}

// trial is what a decoder made of the start of a body.
type trial struct {
	// output is the start of what it gave.
	output []byte
	// whole is set if the sample is one stream, or gave more than any chance would.
	whole bool
	// cut is set if it found no fault before the sample ended.
	cut bool
}

func (c Coding) try(sample []byte) trial {
	const enough = 1 << 20
	decoder, err := c.open(bufio.NewReader(bytes.NewReader(sample)), false)
	if err != nil {
		return trial{}
	}
	defer decoder.Close()
	output, err := io.ReadAll(io.LimitReader(decoder, enough))
	return trial{output: output, whole: err == nil, cut: errors.Is(err, io.ErrUnexpectedEOF)}
}
