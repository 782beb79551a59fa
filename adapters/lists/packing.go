package lists

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

// isZstd also knows the skippable frame with which pzstd begins.
func isZstd(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) || bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18"))
}

// gzipMembers gives the end of one member without waiting for the start of the
// next, as a gzip.Reader by itself would.
type gzipMembers struct {
	input  *bufio.Reader
	member gzip.Reader
	inside bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	if !g.inside {
		if err := g.member.Reset(g.input); err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(p)
	if g.inside = err != io.EOF; !g.inside { //nolint:errorlint // only a bare EOF is the end
		err = nil
	}
	return n, err
}

// unpacker says in its errors which layer failed.
type unpacker struct {
	format string
	io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken input, not its end
		err = damaged(u.format, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return listFault{fmt.Errorf("its zstd window is over %d MiB: pipe it through zstd -dc --long=31", maxWindow>>20)}
	}
	return listFault{fmt.Errorf("its %s data is damaged or cut short (%v)", format, err)} //nolint:errorlint // an EOF in here must not pass for the end
}
