package decode

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// Coding is a content coding that can be undone.
type Coding string

// The codings have their names in HTTP.
const (
	Gzip    Coding = "gzip"
	Deflate Coding = "deflate"
	Brotli  Coding = "br"
	Zstd    Coding = "zstd"
)

const (
	gzipSignature = "\x1f\x8b\x08"
	zstdSignature = "\x28\xb5\x2f\xfd"
)

func codingNamed(name string) (Coding, bool) {
	switch c := Coding(name); c {
	case Gzip, Deflate, Brotli, Zstd:
		return c, true
	default:
		return Gzip, name == "x-gzip"
	}
}

// meansNoCoding knows the labels that are put where "identity", or a charset, was meant.
func meansNoCoding(name string) bool {
	return slices.Contains([]string{"", "identity", "none", "binary", "8bit", "7bit", "utf-8", "utf8", "iso-8859-1"}, name)
}

// open begins to decode. framed is as in [Options].
func (c Coding) open(input *bufio.Reader, framed bool) (io.ReadCloser, error) {
	switch c {
	case Gzip:
		return openGzip(input, framed)
	case Deflate:
		return openDeflate(input, framed), nil
	case Zstd:
		return openZstd(input)
	default:
		return io.NopCloser(brotli.NewReader(input)), nil
	}
}

// signs reports whether a sample begins with the coding's signature, if it has one.
func (c Coding) signs(sample []byte) bool {
	switch c {
	case Gzip:
		return bytes.HasPrefix(sample, []byte(gzipSignature))
	case Zstd:
		return bytes.HasPrefix(sample, []byte(zstdSignature)) ||
			len(sample) >= 4 && sample[0]&0xf0 == 0x50 && string(sample[1:4]) == "\x2a\x4d\x18" // a skippable frame
	default:
		return false
	}
}

func openZstd(input *bufio.Reader) (io.ReadCloser, error) {
	const maxWindow = 8 << 20 // RFC 9659
	// The decoder takes a cut signature for an empty stream.
	if _, err := input.Peek(len(zstdSignature)); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	decoder, err := zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}
