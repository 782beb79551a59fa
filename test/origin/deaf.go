package origin

import (
	"net"
	"testing"
)

// StartDeaf returns the base URL of a site on the address of that number, whose port never accepts.
func StartDeaf(tb testing.TB, label string, number int) string {
	tb.Helper()
	listener := listen(tb, address(number).String())
	deafen(tb, listener)
	return base(label, number, listener)
}

// StartDeafOn is [StartDeaf] on the given loopback address and port.
func StartDeafOn(tb testing.TB, hostPort string) {
	tb.Helper()
	listener, err := net.Listen("tcp", hostPort)
	if err != nil {
		tb.Skipf("this system cannot listen on %s: %v", hostPort, err)
	}
	deafen(tb, listener)
}
