// Package demo serves a few sample sites on loopback.
package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// Sites are running sample sites.
type Sites struct {
	// URLs are a list to download from them. They hold addresses, so need no DNS.
	URLs []string
	// Notes say how each site behaves.
	Notes []string
	// Networks cover those addresses and no others.
	Networks []netip.Prefix

	servers []*http.Server
	serving sync.WaitGroup
}

// Serve starts the sites, each as a host of its own where the system has enough
// loopback addresses.
func Serve(ctx context.Context) (*Sites, error) {
	sites := &Sites{}
	for i, site := range samples() {
		// macOS has only 127.0.0.1 and ::1, and a container may lack the latter.
		addresses := []string{fmt.Sprintf("127.0.0.%d", i+1), "::1", "127.0.0.1"}
		listener, addr, err := listen(ctx, addresses)
		if err != nil {
			sites.Close()
			return nil, fmt.Errorf("cannot serve the sample sites: %w", err)
		}
		server := &http.Server{Handler: site.handler, ReadHeaderTimeout: 10 * time.Second}
		sites.servers = append(sites.servers, server)
		sites.serving.Go(func() { _ = server.Serve(listener) }) // a failure shows in the results
		sites.Networks = append(sites.Networks, netip.PrefixFrom(addr, addr.BitLen()))
		sites.Notes = append(sites.Notes, fmt.Sprintf("%s %s", listener.Addr(), site.note))
		for _, path := range site.paths {
			sites.URLs = append(sites.URLs, "http://"+listener.Addr().String()+path)
		}
	}
	return sites, nil
}

// Close stops the sites.
func (s *Sites) Close() {
	for _, server := range s.servers {
		_ = server.Close() // nothing depends on a sample site's last moments
	}
	s.serving.Wait()
}

// listen uses the first of the addresses that the system has.
func listen(ctx context.Context, addresses []string) (listener net.Listener, addr netip.Addr, err error) {
	for _, address := range addresses {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address, "0")); err == nil {
			return listener, netip.MustParseAddr(address), nil
		}
	}
	return nil, addr, err
}
