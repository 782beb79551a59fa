//go:build !linux

package origin

import (
	"net"
	"testing"
)

// deafen skips the test: only on Linux does a full queue make a port silent.
func deafen(tb testing.TB, listener net.Listener) {
	_ = listener.Close()
	tb.Skip("this system has no port that never accepts")
}
