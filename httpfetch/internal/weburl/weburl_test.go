package weburl

import (
	"math/rand/v2"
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
