package httpfetch

import (
	"net/netip"
	"slices"
	"syscall"

	"github.com/urlflow/urlflow/core"
)

// guard keeps connections away from addresses that are not public.
type guard struct {
	allowAll bool
	allowed  []netip.Prefix
}

// control runs just before each connect, so it judges the address really
// dialled, whatever name or spelling led to it.
func (g guard) control(_, address string, _ syscall.RawConn) error {
	dialled, err := netip.ParseAddrPort(address)
	if err != nil || !g.permits(dialled.Addr()) {
		return permanent(core.BlockedAddress, "the address %s is not public, and was not allowed", address)
	}
	return nil
}

func (g guard) permits(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	return g.allowAll || isPublic(addr) ||
		slices.ContainsFunc(g.allowed, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// isPublic reports whether an unmapped address is reachable across the internet.
func isPublic(addr netip.Addr) bool {
	in := func(networks ...string) bool {
		return slices.ContainsFunc(networks, func(network string) bool {
			return netip.MustParsePrefix(network).Contains(addr)
		})
	}
	bytes := addr.As16()
	switch {
	case addr.Is4():
		return addr.IsGlobalUnicast() && !addr.IsPrivate() && !in(
			"0.0.0.0/8",                                         // this network
			"100.64.0.0/10",                                     // carrier-grade NAT
			"192.0.0.0/24",                                      // protocol assignments
			"192.88.99.0/24",                                    // 6to4 relays
			"198.18.0.0/15",                                     // benchmarking
			"240.0.0.0/4",                                       // reserved
			"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", // documentation
		)
	case in("64:ff9b::/96"): // NAT64
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case in("2002::/16"): // 6to4
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	default:
		return in("2000::/3") && !in(
			"2001::/23",                  // protocol assignments, Teredo among them
			"2001:db8::/32", "3fff::/20", // documentation
		)
	}
}
