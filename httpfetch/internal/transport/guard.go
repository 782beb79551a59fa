package transport

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// guard keeps connections away from addresses that are not public.
type guard struct {
	allowAll bool
	allowed  []netip.Prefix
}

func (g guard) refuses(addr netip.Addr) bool { return !g.permits(addr) }

func blocked(addr netip.Addr) error {
	return failure.Permanent(core.BlockedAddress, "the address %s is not public, and was not allowed", addr).At(failure.Untried)
}

func (g guard) permits(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	return g.allowAll || isPublic(addr) ||
		slices.ContainsFunc(g.allowed, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// isPublic reports whether an unmapped address is reachable across the internet.
func isPublic(addr netip.Addr) bool {
	b := addr.As16()
	if addr.Is4() {
		in := func(a, b, c byte, bits int) bool {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte{a, b, c}), bits).Contains(addr)
		}
		return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
			!in(0, 0, 0, 8) && // this network
			!in(100, 64, 0, 10) && // carrier-grade NAT
			!in(192, 0, 0, 24) && // protocol assignments
			!in(192, 88, 99, 24) && // 6to4 relays
			!in(198, 18, 0, 15) && // benchmarking
			!in(240, 0, 0, 4) && // reserved
			!in(192, 0, 2, 24) && !in(198, 51, 100, 24) && !in(203, 0, 113, 24) // documentation
	}
	in := func(start uint32, bits int) bool {
		var network [16]byte
		binary.BigEndian.PutUint32(network[:], start)
		return netip.PrefixFrom(netip.AddrFrom16(network), bits).Contains(addr)
	}
	switch {
	case in(0x0064_ff9b, 96): // NAT64
		return isPublic(netip.AddrFrom4([4]byte(b[12:])))
	case in(0x2002_0000, 16): // 6to4
		return isPublic(netip.AddrFrom4([4]byte(b[2:6])))
	}
	return in(0x2000_0000, 3) &&
		!in(0x2001_0000, 23) && // protocol assignments, Teredo among them
		!in(0x2001_0db8, 32) && !in(0x3fff_0000, 20) // documentation
}
