package httpfetch

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Config configures a [Fetcher]. The zero Config is valid.
type Config struct {
	// Retries is the number of further attempts after a transient failure.
	Retries int
	// RetryWait is the least wait before the first retry: 500 ms if zero. It
	// doubles with each retry up to 30 s, and up to half is added at random.
	RetryWait time.Duration
	// Timeout limits an attempt from dialling to the last byte, its redirects
	// included and its waits for the [Pacer] left out: 5 minutes if zero.
	Timeout time.Duration
	// ConnectTimeout limits look-up, dialling and handshake together: 10 s if zero.
	ConnectTimeout time.Duration
	// IdleTimeout limits the wait for an answer's head, and each silence in its
	// body: 30 s if zero.
	IdleTimeout time.Duration
	// UserAgent is "urlflow" if empty.
	UserAgent string
	// AllowNets may be dialled although they are not public.
	AllowNets []netip.Prefix
	// AllowPrivate allows every address.
	AllowPrivate bool
	// RootCAs are the trusted authorities: the system's if nil.
	RootCAs *x509.CertPool
	// Resolver looks up host names: the system's if nil.
	Resolver *net.Resolver
	// Logger gets a debug record for each retry. It may be nil.
	Logger *slog.Logger
}

func (c Config) validate() error {
	if c.Retries < 0 {
		return fmt.Errorf("the number of retries, %d, is negative", c.Retries)
	}
	for name, value := range map[string]time.Duration{
		"retry wait": c.RetryWait, "timeout": c.Timeout,
		"connect timeout": c.ConnectTimeout, "idle timeout": c.IdleTimeout,
	} {
		if value < 0 {
			return fmt.Errorf("the %s, %s, is negative", name, value)
		}
	}
	if strings.ContainsFunc(c.UserAgent, unicode.IsControl) {
		return fmt.Errorf("the user agent %q has a control character", c.UserAgent)
	}
	for i, network := range c.AllowNets {
		if !network.IsValid() {
			return fmt.Errorf("allowed network number %d is not valid", i+1)
		}
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.RetryWait = cmp.Or(c.RetryWait, 500*time.Millisecond)
	c.Timeout = cmp.Or(c.Timeout, 5*time.Minute)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, 10*time.Second)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 30*time.Second)
	c.UserAgent = cmp.Or(c.UserAgent, "urlflow")
	c.AllowNets = slices.Clone(c.AllowNets)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c
}
