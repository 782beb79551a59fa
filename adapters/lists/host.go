package lists

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// likeness is how much a value looks like a URL.
type likeness int

const (
	unlikeURL likeness = iota
	likeHost           // as example.com/a does, and some file names
	likeURL            // it begins with http:// or https://
)

func likenessOf(text string) likeness {
	scheme, _, found := strings.Cut(text, "://")
	host, _, _ := strings.Cut(strings.TrimPrefix(text, "//"), "/")
	switch {
	case strings.Contains(text, "\t"):
		return unlikeURL
	case found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")):
		return likeURL
	case strings.ContainsAny(host, " ,;@\"{") || !strings.Contains(host, ".") && !strings.HasPrefix(host, "localhost:"):
		return unlikeURL
	case StartsWithHost(host):
		return likeHost
	}
	return unlikeURL
}

// StartsWithHost reports whether text begins with an IP address, a host and port,
// or a name under a top-level domain that exists.
func StartsWithHost(text string) bool {
	host := text
	if end := strings.IndexAny(text, "/?#"); end >= 0 {
		host = text[:end]
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		_, err := strconv.ParseUint(port, 10, 16)
		return name != "" && err == nil
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	if len(labels) < 2 || slices.Contains(labels, "") {
		return false
	}
	// Some top-level domains are listed only with a second level, as co.za is;
	// and a private suffix, such as github.io, hides the ICANN one above it.
	for kept := 1; kept <= 2; kept++ {
		suffix, err := idna.ToASCII(strings.Join(labels[len(labels)-kept:], "."))
		if _, icann := publicsuffix.PublicSuffix("name." + suffix); err == nil && icann {
			return true
		}
	}
	return false
}
