package origin

import (
	"io"
	"net"
	"testing"
)

// StartSOCKS returns the address of a SOCKS 5 proxy on a loopback address, which closes a
// connection in any other protocol. Whatever is asked for, it connects to site.
func StartSOCKS(tb testing.TB, host, site string) string {
	tb.Helper()
	const version, ipv4 = 5, 1
	return StartSocket(tb, host, func(conn net.Conn) {
		read := func(count int) []byte {
			data := make([]byte, count)
			_, _ = io.ReadFull(conn, data) // zeros end the talk soon enough
			return data
		}
		greeting := read(2)
		if greeting[0] != version {
			return
		}
		read(int(greeting[1]))
		_, _ = conn.Write([]byte{version, 0})
		if request := read(5); request[3] == ipv4 {
			read(3 + 2)
		} else {
			read(int(request[4]) + 2)
		}
		_, _ = conn.Write([]byte{version, 0, 0, ipv4, 0, 0, 0, 0, 0, 0})
		(&link{client: conn}).relay(site)
	})
}
