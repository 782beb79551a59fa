// Package demo serves a few sample sites on loopback.
package demo

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// Sites are running sample sites.
type Sites struct {
	// URLs are a list to download from them. They hold addresses, so need no DNS.
	URLs []string
	// Networks cover those addresses and no others.
	Networks []netip.Prefix

	servers []*http.Server
	serving sync.WaitGroup
}

// Serve starts the sites, each as a host of its own where the system has enough
// loopback addresses.
func Serve(ctx context.Context) (*Sites, error) {
	sites := &Sites{}
	// macOS has only 127.0.0.1 and ::1, and a container may lack the latter.
	for _, addresses := range [][]string{{"127.0.0.1"}, {"127.0.0.2", "::1", "127.0.0.1"}, {"127.0.0.3", "127.0.0.1"}} {
		listener, addr, err := listen(ctx, addresses)
		if err != nil {
			sites.Close()
			return nil, fmt.Errorf("cannot serve the sample sites: %w", err)
		}
		server := &http.Server{Handler: site(len(sites.servers) == 0), ReadHeaderTimeout: 10 * time.Second}
		sites.servers = append(sites.servers, server)
		sites.serving.Go(func() { _ = server.Serve(listener) }) // a failure shows in the results
		sites.Networks = append(sites.Networks, netip.PrefixFrom(addr, addr.BitLen()))

		paths := []string{"/index.html", "/logo.svg", "/prices.csv", "/moved"}
		if len(sites.servers) == 1 {
			paths = []string{"/index.html", "/prices.csv", "/missing.html"}
		}
		for _, path := range paths {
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

// site serves the sample pages. A flaky one fails the first request for its prices.
func site(flaky bool) http.Handler {
	page := func(contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, body) // the client has gone
		}
	}
	mux := http.NewServeMux()
	mux.Handle("/index.html", page("text/html", "<!doctype html>\n<title>Orchard</title>\n<h1>Apples and pears</h1>\n"))
	mux.Handle("/logo.svg", page("image/svg+xml",
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="green"/></svg>`))
	mux.Handle("/moved", http.RedirectHandler("/index.html", http.StatusMovedPermanently))
	var failed atomic.Bool
	mux.HandleFunc("/prices.csv", func(w http.ResponseWriter, r *http.Request) {
		if flaky && !failed.Swap(true) {
			http.Error(w, "try again", http.StatusBadGateway)
			return
		}
		page("text/csv", "fruit,price\napple,0.40\npear,0.55\n")(w, r)
	})
	return mux
}
