package origin

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Cable relays connections to a site, and can fail as a network does. Its
// methods are for the test's own goroutine.
type Cable struct {
	// URL leads to the site through the cable. It differs only in its port.
	URL string

	tb       testing.TB
	site     string
	listener net.Listener

	mu    sync.Mutex
	links []*link
	cut   bool
}

type link struct {
	client net.Conn
	frozen atomic.Bool
}

// StartCable relays to the site at a base URL until the test ends.
func StartCable(tb testing.TB, base string) *Cable {
	tb.Helper()
	site, err := url.Parse(base)
	if err != nil {
		tb.Fatal(err)
	}
	c := &Cable{tb: tb, site: site.Host, listener: listen(tb, site.Hostname())}
	c.URL = site.Scheme + "://" + c.listener.Addr().String()
	c.reservePort()
	go c.accept(c.listener)
	tb.Cleanup(c.Cut)
	return c
}

// reservePort keeps a connection open on the port, so that the system does not
// give it to another listener while the cable is cut.
func (c *Cable) reservePort() {
	c.tb.Helper()
	near, err := net.Dial("tcp", c.listener.Addr().String())
	if err != nil {
		c.tb.Fatal(err)
	}
	c.tb.Cleanup(func() { _ = near.Close() })
	far, err := c.listener.Accept()
	if err != nil {
		c.tb.Fatal(err)
	}
	c.tb.Cleanup(func() { _ = far.Close() })
}

func (c *Cable) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		l := &link{client: client}
		c.mu.Lock()
		c.links = append(c.links, l)
		if c.cut {
			_ = client.Close()
		}
		c.mu.Unlock()
		go l.relay(c.site)
	}
}

func (l *link) relay(address string) {
	defer l.client.Close()
	site, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer site.Close()
		_, _ = io.Copy(unlessFrozen{l, site}, l.client)
	}()
	_, _ = io.Copy(unlessFrozen{l, l.client}, site)
}

type unlessFrozen struct {
	link *link
	to   io.Writer
}

func (u unlessFrozen) Write(p []byte) (int, error) {
	if u.link.frozen.Load() {
		return len(p), nil
	}
	return u.to.Write(p)
}

// Connections is how many connections were made.
func (c *Cable) Connections() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.links)
}

// Freeze makes the open connections lose all that is sent, without closing
// them. New ones work.
func (c *Cable) Freeze() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.links {
		l.frozen.Store(true)
	}
}

// Cut closes the open connections and refuses new ones.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = true
	_ = c.listener.Close()
	for _, l := range c.links {
		_ = l.client.Close()
	}
}

// Mend undoes [Cable.Cut].
func (c *Cable) Mend() {
	c.tb.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	listener, err := net.Listen("tcp", c.listener.Addr().String())
	if err != nil {
		c.tb.Fatal(err)
	}
	c.listener, c.cut = listener, false
	go c.accept(listener)
}
