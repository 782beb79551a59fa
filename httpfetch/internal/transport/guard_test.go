package transport

import (
	"net/netip"
	"testing"
)

func TestGuardRanges(t *testing.T) {
	g := guard{allowed: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for addr, want := range map[string]bool{
		"8.8.8.8": true, "2600::1": true, "64:ff9b::808:808": true, "10.1.2.3": true, "::ffff:10.1.2.3": true,
		"10.2.0.1": false, "127.0.0.1": false, "0.0.0.0": false, "169.254.1.1": false, "100.64.0.1": false,
		"::1": false, "fe80::1%a": false, "fd00::1": false, "64:ff9b::7f00:1": false, "2002:7f00:1::": false,
		"172.31.0.1": false, "172.32.0.1": true, "192.168.0.1": false, "198.19.255.255": false, "198.20.0.0": true, "224.0.0.1": false,
		"255.255.255.255": false, "192.0.2.1": false, "::": false, "::ffff:127.0.0.1": false, "::7f00:1": false, "ff02::1": false,
		"2001::1": false, "2001:db8::1": false, "2001:4860::1": true, "2002:808:808::": true, "64:ff9b:1::1": false, "3fff::1": false,
	} {
		if got := g.permits(netip.MustParseAddr(addr)); got != want {
			t.Errorf("permits(%s) = %t", addr, got)
		}
	}
}
