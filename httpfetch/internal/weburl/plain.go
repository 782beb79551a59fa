package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// maxHostBytes is the length of the longest name in the DNS.
const maxHostBytes = 253

// plainTarget parses a URL that the WHATWG parser, which is many times slower,
// would leave as it is. It declines any other.
func plainTarget(absolute string) (Target, bool) {
	t, resource, ok := plainOrigin(absolute)
	if !ok || !isPlainResource(resource) {
		return Target{}, false
	}
	t.Resource = resource
	return t, true
}

// plainOrigin is like plainTarget, but stops before the path.
func plainOrigin(absolute string) (t Target, resource string, ok bool) {
	scheme, rest, _ := strings.Cut(absolute, "://")
	var defaultPort string
	switch scheme {
	case "http":
		defaultPort = "80"
	case "https":
		defaultPort = "443"
	default:
		return Target{}, "", false
	}
	authority, resource := rest, "/"
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		authority, resource = rest[:slash], rest[slash:]
	}
	host, port, hasPort := strings.Cut(authority, ":")
	if !isPlainHost(host) || hasPort && (port == defaultPort || !isPlainPort(port)) {
		return Target{}, "", false
	}
	return Target{Scheme: scheme, Authority: authority, Host: host, origin: absolute[:len(absolute)-len(rest)+len(authority)]}, resource, true
}

func isPlainHost(host string) bool {
	if host == "" || len(host) > maxHostBytes || host[0] == '.' || strings.Contains(host, "xn--") {
		return false
	}
	for i := range len(host) {
		if c := host[i]; !isLower(c) && !isDigit(c) && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	if lastLabel == "" {
		return false
	}
	if isDigit(lastLabel[0]) {
		// It may be one of the many spellings of an IPv4 address.
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return true
}

func isPlainPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0'
}

func isPlainResource(resource string) bool {
	for i := range len(resource) {
		c := resource[i]
		if !isLower(c) && !isUpper(c) && !isDigit(c) && strings.IndexByte("/.-_?=&%~+,:;@!$()*", c) < 0 {
			return false
		}
	}
	// Either may begin a dot segment.
	return !strings.Contains(resource, "/.") && !strings.Contains(resource, "/%2")
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
