package origin

import (
	"net"
	"syscall"
	"testing"
	"time"
)

// deafen fills a listener's queue of connections, so that new ones get no reply.
func deafen(tb testing.TB, listener net.Listener) {
	tb.Helper()
	tb.Cleanup(func() { _ = listener.Close() })
	socket, err := listener.(*net.TCPListener).SyscallConn()
	if err == nil {
		_ = socket.Control(func(fd uintptr) { err = syscall.Listen(int(fd), 0) })
	}
	if err != nil {
		tb.Fatal(err)
	}
	filler, err := net.DialTimeout("tcp", listener.Addr().String(), time.Minute)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = filler.Close() })
}
