package transport

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

func TestAddressesAreRaced(t *testing.T) {
	const timeout = 9 * time.Second
	// Each letter is an address that is live, slow, silent (-) or refuses (x).
	for _, c := range []struct {
		addresses   string
		sockets     int
		first, next time.Duration
		fails       bool
	}{
		{addresses: "LL", sockets: 99},
		{addresses: "xxxxL", sockets: 99},
		{addresses: "-L", sockets: 99, first: headStart},
		{addresses: "----xL", sockets: 99, first: 4 * headStart},
		{addresses: "SS", sockets: 99, first: time.Second, next: time.Second},
		{addresses: "-LL", sockets: 1, first: timeout / 3},
		{addresses: "xx", sockets: 99, fails: true},
		{addresses: "-x-", sockets: 99, first: timeout, next: timeout, fails: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var route Route
			for i := range c.addresses {
				route.addresses = append(route.addresses, netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}))
			}
			transport := New(Config{ConnectTimeout: timeout, MaxConnections: c.sockets, Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
				switch c.addresses[netip.MustParseAddrPort(address).Addr().As4()[3]] {
				case 'x':
					return nil, syscall.ECONNREFUSED
				case '-':
					<-ctx.Done()
					return nil, ctx.Err()
				case 'S':
					select {
					case <-time.After(time.Second):
					case <-ctx.Done(): // it connects at the very moment that another has won
					}
				}
				near, _ := net.Pipe()
				return near, nil
			}})
			to := weburl.Target{Scheme: "http", Authority: "a.test", Host: "a.test"}

			for _, want := range []time.Duration{c.first, c.next} {
				began := time.Now()
				conn, err := transport.dial(t.Context(), to, route, transport.quirks.of(to))
				if took := time.Since(began); took != want || (err != nil) != c.fails {
					t.Errorf("%s: got %v after %s, want %s", c.addresses, err, took, want)
				}
				if err == nil {
					if at := conn.address.As4()[3]; int(at) != strings.IndexAny(c.addresses, "LS") {
						t.Errorf("%s: address %d won", c.addresses, at)
					}
					transport.pool.put(conn, false)
				}
				if open := transport.pool.open.Load(); open != 0 || len(transport.pool.groups) != 0 {
					t.Errorf("%s: %d sockets are left", c.addresses, open)
				}
			}
		})
	}
}
