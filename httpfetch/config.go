package httpfetch

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// Config configures a [Fetcher]. The zero Config is valid.
type Config struct {
	// Retries is the number of further attempts after a transient failure. One whose
	// body broke off, and can be resumed, is not counted.
	Retries int
	// RetryWait is the least wait before the first retry: 500 ms if zero. It
	// doubles with each retry up to 30 s, and up to half is added at random.
	RetryWait time.Duration
	// Timeout limits an attempt from dialling to the last byte, its redirects
	// included and its waits for the [Pacer] and the sink left out: 5 minutes if zero.
	Timeout time.Duration
	// ConnectTimeout limits a look-up, and then each dial and its handshake together:
	// 10 s if zero. A failed handshake may be followed by one in another style.
	ConnectTimeout time.Duration
	// IdleTimeout limits the wait for an answer's head, and each silence in its
	// body: 30 s if zero.
	IdleTimeout time.Duration
	// MaxWait is the longest time between requests, set by Crawl-delay or by a
	// host's refusals, that is waited out: 5 s if zero. A longer one gives a
	// deferral, as any Retry-After does.
	MaxWait time.Duration
	// UserAgent is "urlflow" if empty. Its first word selects the group of a robots.txt.
	UserAgent string
	// IgnoreRobots leaves robots.txt unread.
	IgnoreRobots bool
	// DenyRobotsTags are directives such as "noai". An answer whose X-Robots-Tag has one,
	// for every agent or for this one, ends as [core.RobotsDenied] with its body unread.
	DenyRobotsTags []string
	// NoDecode asks for bodies without a content coding, and leaves one that comes
	// with a coding as it is.
	NoDecode bool
	// NoExchange leaves [core.Result.Exchange] nil unless the request has an ErrorBody,
	// which saves time if nobody reads it.
	NoExchange bool
	// Header is added to requests. User-Agent, From and the Accept headers go to
	// any origin. Others count as secrets, and go only to that of the URL as given.
	Header http.Header
	// Proxy returns the proxy for a URL, or nil for none. It may be nil. The proxy
	// may have any address; a target's are checked as far as they resolve here.
	Proxy func(*url.URL) (*url.URL, error)
	// Insecure accepts any TLS certificate.
	Insecure bool
	// MaxConnections bounds the open connections, idle ones too: 4096 if zero.
	// Look-ups take up to a quarter as many sockets again.
	MaxConnections int
	// AllowNets may be dialled although they are not public.
	AllowNets []netip.Prefix
	// AllowPrivate allows every address.
	AllowPrivate bool
	// RootCAs are the trusted authorities: the system's if nil.
	RootCAs *x509.CertPool
	// Resolver looks up host names: the system's if nil.
	Resolver *net.Resolver
	// Logger gets a warning when the network seems to be down, and a debug
	// record for each retry. It may be nil.
	Logger *slog.Logger
}

func (c Config) validate() error {
	if c.Retries < 0 {
		return fmt.Errorf("the number of retries, %d, is negative", c.Retries)
	}
	for name, value := range map[string]time.Duration{
		"retry wait": c.RetryWait, "longest wait": c.MaxWait, "timeout": c.Timeout,
		"connect timeout": c.ConnectTimeout, "idle timeout": c.IdleTimeout,
	} {
		if value < 0 {
			return fmt.Errorf("the %s, %s, is negative", name, value)
		}
	}
	if strings.ContainsFunc(c.UserAgent, unicode.IsControl) {
		return fmt.Errorf("the user agent %q has a control character", c.UserAgent)
	}
	if c.MaxConnections < 0 {
		return fmt.Errorf("the number of connections, %d, is negative", c.MaxConnections)
	}
	for name, values := range c.Header {
		// Neither is quoted: either may be a secret.
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return errors.New("a header has a character that HTTP does not allow")
		}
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
	c.MaxWait = cmp.Or(c.MaxWait, 5*time.Second)
	c.MaxConnections = cmp.Or(c.MaxConnections, 4096)
	c.UserAgent = cmp.Or(c.Header.Get("User-Agent"), c.UserAgent, "urlflow")
	c.AllowNets = slices.Clone(c.AllowNets)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c
}
