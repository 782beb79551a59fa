package http1

import (
	"bufio"
	"errors"
	"io"
)

// An answer's heads, the interim ones included, have these limits together. Its
// trailer has them again.
const (
	MaxHeadBytes = 256 << 10
	maxHeadLines = 4096
)

const (
	errHeadTooLong  = MalformedError("its head is over 256 KiB")
	errTooManyLines = MalformedError("its head has over 4,096 lines")
)

// allowance is what is left of the limits.
type allowance struct{ bytes, lines int }

func headAllowance() allowance { return allowance{MaxHeadBytes, maxHeadLines} }

// appendLine appends the next line to b, without its ending. If the stream fails, it
// appends what there is.
func (c *Conn) appendLine(b []byte, left *allowance) ([]byte, error) {
	if left.lines--; left.lines < 0 {
		return b, errTooManyLines
	}
	for start := len(b); ; {
		part, err := c.in.ReadSlice('\n')
		c.heard = c.heard || len(part) > 0
		if left.bytes -= len(part); left.bytes < 0 {
			return b, errHeadTooLong
		}
		b = append(b, part...)
		switch {
		case err == nil:
			end := len(b) - 1
			for end > start && b[end-1] == '\r' {
				end--
			}
			c.returns = len(b) - 1 - end
			c.last = c.last || c.returns != 1
			return b[:end], nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return b, unexpected(err)
		}
	}
}

// unexpected is for a read that the stream must not end in.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
