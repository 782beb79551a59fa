package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Coding returns how to decode a body that begins with sample, or nil if the
// body is not in this coding.
type Coding func(sample []byte) opener

type opener func(*bufio.Reader) (io.ReadCloser, error)

const gzipSignature = "\x1f\x8b\x08"

func codingNamed(name string) Coding {
	switch name {
	case "gzip", "x-gzip":
		return func(sample []byte) opener { return onlyIf(bytes.HasPrefix(sample, []byte(gzipSignature)), openGzip) }
	case "zstd":
		return func(sample []byte) opener { return onlyIf(isZstd(sample), openZstd) }
	case "br":
		return func(sample []byte) opener { return onlyIf(decodes(openBrotli, sample), openBrotli) }
	case "deflate":
		// The name means zlib, but many servers leave out its header.
		return func(sample []byte) opener {
			if decodes(openZlib, sample) {
				return openZlib
			}
			return onlyIf(decodes(openFlate, sample), openFlate)
		}
	}
	return nil
}

func onlyIf(fits bool, open opener) opener {
	if !fits {
		return nil
	}
	return open
}

// looksPlain reports whether the sample is text, or a file of a well-known type.
func looksPlain(sample []byte) bool {
	switch kind := http.DetectContentType(sample); {
	case strings.HasPrefix(kind, "text/plain"):
		if len(sample) == sampleBytes {
			// The sample may end inside a character.
			sample = bytes.TrimRightFunc(sample, func(r rune) bool { return r == utf8.RuneError })
		}
		return utf8.Valid(sample)
	default:
		return kind != "application/octet-stream"
	}
}

func isZstd(sample []byte) bool {
	return bytes.HasPrefix(sample, []byte("\x28\xb5\x2f\xfd")) ||
		len(sample) >= 4 && sample[0]&0xf0 == 0x50 && string(sample[1:4]) == "\x2a\x4d\x18" // a skippable frame
}

func openZstd(input *bufio.Reader) (io.ReadCloser, error) {
	const maxWindow = 8 << 20 // RFC 9659
	decoder, err := zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func openBrotli(input *bufio.Reader) (io.ReadCloser, error) {
	return io.NopCloser(brotli.NewReader(input)), nil
}

func openZlib(input *bufio.Reader) (io.ReadCloser, error)  { return zlib.NewReader(input) }
func openFlate(input *bufio.Reader) (io.ReadCloser, error) { return flate.NewReader(input), nil }

func openGzip(input *bufio.Reader) (io.ReadCloser, error) {
	member, err := gzip.NewReader(input)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return gzipMembers{member, input}, nil
}

// gzipMembers reads one member after another and, as browsers do, takes anything
// else after a member for the end.
type gzipMembers struct {
	*gzip.Reader
	input *bufio.Reader
}

func (g gzipMembers) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if next, _ := g.input.Peek(len(gzipSignature)); string(next) != gzipSignature {
		return n, io.EOF
	}
	err = g.Reset(g.input)
	g.Multistream(false)
	return n, err
}
