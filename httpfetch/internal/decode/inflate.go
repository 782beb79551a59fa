package decode

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

var (
	errChecksum = errors.New("its checksum is wrong")
	errLeftOver = errors.New("it goes on after its last block")
)

// inflater reads deflate data, and then calls end for what follows it. It is here
// because the readers of gzip and zlib report cut data and a missing trailer alike.
type inflater struct {
	io.ReadCloser
	input  *bufio.Reader
	framed bool
	sum    hash.Hash32
	size   uint32
	// end returns io.EOF, a fault, or nil if more data follows.
	end func() error
	err error
}

func (f *inflater) Read(p []byte) (n int, err error) {
	for n == 0 && f.err == nil && len(p) > 0 {
		n, f.err = f.ReadCloser.Read(p)
		f.sum.Write(p[:n])
		f.size += uint32(n) //nolint:gosec // gzip keeps the size modulo 2³²
		if errors.Is(f.err, io.EOF) {
			f.err = f.end()
		}
	}
	return n, f.err
}

// readTrailer returns nil after a whole trailer, and io.EOF for one that may be missing.
func (f *inflater) readTrailer(want []byte) error {
	switch got, err := f.input.Peek(len(want)); {
	case !bytes.HasPrefix(want, got):
		return errChecksum
	case errors.Is(err, io.EOF) && !f.framed:
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	}
	_, err := f.input.Discard(len(want))
	return err
}

// openGzip reads one member after another and, as browsers do, takes anything else
// after a member for the end.
func openGzip(input *bufio.Reader, framed bool) (io.ReadCloser, error) {
	headers, err := gzip.NewReader(input)
	if err != nil {
		return nil, err
	}
	f := &inflater{ReadCloser: flate.NewReader(input), input: input, framed: framed, sum: crc32.NewIEEE()}
	f.end = func() error {
		le := binary.LittleEndian
		if err := f.readTrailer(le.AppendUint32(le.AppendUint32(nil, f.sum.Sum32()), f.size)); err != nil {
			return err
		}
		next, err := input.Peek(sniffBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if Gzip.BeliedBy(next) {
			return io.EOF
		}
		if err := headers.Reset(input); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		f.sum.Reset()
		f.size = 0
		return f.ReadCloser.(flate.Resetter).Reset(input, nil)
	}
	return f, nil
}

// openDeflate reads zlib, which the name means, or the bare data that many servers send.
func openDeflate(input *bufio.Reader, framed bool) io.ReadCloser {
	f := &inflater{ReadCloser: flate.NewReader(input), input: input, framed: framed, sum: adler32.New()}
	if header, _ := input.Peek(2); !isZlibHeader(header) {
		f.end = f.endBare
		return f
	}
	_, _ = input.Discard(2) // they are in the buffer
	f.end = func() error {
		if err := f.readTrailer(f.sum.Sum(nil)); err != nil {
			return err
		}
		return io.EOF
	}
	return f
}

// isZlibHeader follows RFC 1950, section 2.2, but allows no preset dictionary.
func isZlibHeader(header []byte) bool {
	return len(header) == 2 && header[0]&0x8f == 8 && header[1]&0x20 == 0 && binary.BigEndian.Uint16(header)%31 == 0
}

// endBare allows only the trailer of zlib or gzip, and white space, after the data. With no
// checksum of its own, an early end is all that shows some damage.
func (f *inflater) endBare() error {
	rest, err := f.input.Peek(sniffBytes)
	if len(rest) == 8 && binary.LittleEndian.Uint32(rest[4:]) == f.size {
		return err
	}
	if len(bytes.TrimSpace(bytes.TrimPrefix(rest, f.sum.Sum(nil)))) > 0 || err == nil {
		return errLeftOver
	}
	return err
}
