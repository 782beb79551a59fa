//go:build unix

package transport

import (
	"errors"
	"net"
	"syscall"
)

func silenceOf(conn net.Conn) func() bool {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil
	}
	var (
		first  [1]byte
		silent bool
	)
	peek := func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK) // Go's sockets do not block
		silent = errors.Is(err, syscall.EAGAIN)
	}
	return func() bool { return raw.Control(peek) == nil && silent }
}
