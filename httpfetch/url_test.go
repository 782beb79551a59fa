package httpfetch

import (
	"math/rand/v2"
	"net/netip"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func TestHost(t *testing.T) {
	for input, want := range map[string]string{
		"HTTP://u:p@Example.COM.:80/": "example.com", "example.com/a": "example.com", "//a.io/x": "a.io",
		"localhost:8080/x": "localhost", "host_0/item_11": "host_0", "http://[::1]:8/": "::1",
		"bücher.example": "xn--bcher-kva.example", "http://0x7f.1/": "127.0.0.1",
		"": "", "word": "", "a b.com": "", "http://a b/": "", "ftp://a.io/": "", "mailto:a@b.io": "", "./file": "",
	} {
		if got, err := Host(input); got != want || (err != nil) != (want == "") {
			t.Errorf("Host(%q) = %q, %v; want %q", input, got, err, want)
		}
	}
}

func TestPlainURLsParseAsWHATWG(t *testing.T) {
	// A hyphen never begins a label: unlike the standard, the library reads "-80" as an address.
	parts := []string{"a", "a", "/", "/", ".", "a-", "_", "0", "1.2.3.4", ":", "80", "?", "%", "2e", "@", "~+,;!$()*=&", "B", "#"}
	random := rand.New(rand.NewPCG(1, 2))
	compared := 0
	for range 20000 {
		input := "http://"
		for range 1 + random.IntN(8) {
			input += parts[random.IntN(len(parts))]
		}
		if got, ok := plainTarget(input); ok {
			compared++
			if want, err := fromWHATWG(whatwg.Parse(input)); got != want {
				t.Fatalf("%q gave %#v, want %#v, %v", input, got, want, err)
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d URLs were plain", compared)
	}
}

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
