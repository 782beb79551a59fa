package settings

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/urlflow/urlflow/httpfetch"
)

// Network is a range of IP addresses.
type Network netip.Prefix

// UnmarshalText reads CIDR notation, or a single address.
func (n *Network) UnmarshalText(text []byte) error {
	if addr, err := netip.ParseAddr(string(text)); err == nil {
		addr = addr.Unmap()
		*n = Network(netip.PrefixFrom(addr, addr.BitLen()))
		return nil
	}
	prefix, err := netip.ParsePrefix(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a network such as 10.0.0.0/8, nor an IP address", text)
	}
	*n = Network(prefix.Masked())
	return nil
}

func (n Network) exact() string { return netip.Prefix(n).String() }

// Server is the address of a DNS server, if it is valid.
type Server struct{ netip.AddrPort }

// UnmarshalText reads an IP address, with a port or without.
func (s *Server) UnmarshalText(text []byte) (err error) {
	if addr, err := netip.ParseAddr(string(text)); err == nil {
		s.AddrPort = netip.AddrPortFrom(addr, 53)
		return nil
	}
	if s.AddrPort, err = netip.ParseAddrPort(string(text)); err != nil {
		return fmt.Errorf("%q is not an IP address, with or without a port", text)
	}
	return nil
}

func (s Server) exact() string { return s.String() }

// RobotsTag is a directive of X-Robots-Tag, in lower case.
type RobotsTag string

// UnmarshalText reads one word.
func (t *RobotsTag) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if !httpguts.ValidHeaderFieldName(word) {
		return fmt.Errorf("%q is not one directive, such as noai", text)
	}
	*t = RobotsTag(word)
	return nil
}

func (t RobotsTag) exact() string { return string(t) }

// HostRate is the requests a second to one host.
type HostRate struct {
	host string
	rate float64
}

// UnmarshalText reads HOST=N. The host is spelled as in any URL.
func (r *HostRate) UnmarshalText(text []byte) error {
	host, number, _ := strings.Cut(string(text), "=")
	var hostErr, rateErr error
	r.host, hostErr = httpfetch.HostName(host)
	r.rate, rateErr = strconv.ParseFloat(number, 64)
	if hostErr != nil || rateErr != nil || !isRate(r.rate) {
		return fmt.Errorf("%q is not a host and a rate, such as example.com=0.5", text)
	}
	return nil
}

func (r HostRate) exact() string { return fmt.Sprint(r.host, "=", r.rate) }

func isRate(rate float64) bool {
	const least = 1e-6 // any slower, and a host's queue outlasts a time.Duration
	return rate == 0 || rate >= least && !math.IsInf(rate, 1)
}

// Header is a request header. It may be a secret, so no error quotes it.
type Header struct{ name, value string }

// UnmarshalText reads "Name: value".
func (h *Header) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), ":")
	h.name, h.value = name, strings.TrimSpace(value)
	if !found || !httpguts.ValidHeaderFieldName(h.name) || !httpguts.ValidHeaderFieldValue(h.value) {
		return errors.New(`must be one line of the form "Name: value"`)
	}
	return nil
}

func (h Header) exact() string { return h.name + ": " + h.value }

// Proxy is a proxy's URL, or nil. It may hold a password, so no error quotes it.
type Proxy struct{ URL *url.URL }

// UnmarshalText takes a proxy without a scheme as http.
func (p *Proxy) UnmarshalText(text []byte) (err error) {
	address := string(text)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	p.URL, err = url.Parse(address)
	if err != nil || p.URL.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, p.URL.Scheme) {
		return errors.New("must be an http, https or socks5 URL, such as http://proxy:3128")
	}
	return nil
}

func (p Proxy) exact() string { return p.URL.String() }

// Option is a setting of a fetcher that the program's builder added.
type Option struct{ Name, Value string }

// UnmarshalText reads NAME=VALUE.
func (o *Option) UnmarshalText(text []byte) error {
	var found bool
	if o.Name, o.Value, found = strings.Cut(string(text), "="); !found {
		return errors.New("must be of the form NAME=VALUE")
	}
	return nil
}

func (o Option) exact() string { return o.Name + "=" + o.Value }
