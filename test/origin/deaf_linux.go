package origin

import (
	"net"
	"syscall"
	"testing"
	"time"
)

// StartDeaf returns the base URL of a site on the address of that number, whose
// port never accepts: its queue of connections is full, so new ones get no reply.
func StartDeaf(tb testing.TB, label string, number int) string {
	tb.Helper()
	listener := listen(tb, address(number).String())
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
	return base(label, number, listener)
}
