// Package origin serves test sites on loopback and logs their requests.
package origin

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Farm is a set of hosts that share a handler and a log.
type Farm struct {
	// URLs holds each host's base URL, without a trailing slash.
	URLs []string
	// CAFile is the PEM file that a client must trust, after [StartTLS].
	CAFile string

	mu  sync.Mutex
	log Log
}

// Start serves handler on that many 127.x.y.z addresses until the test ends.
// It skips the test where they cannot be bound.
func Start(tb testing.TB, hosts int, handler http.Handler) *Farm {
	tb.Helper()
	farm := &Farm{}
	farm.serve(tb, hosts, handler, (*httptest.Server).Start)
	return farm
}

// StartOn is [Start] with one host, on the given loopback address.
func StartOn(tb testing.TB, host string, handler http.Handler) *Farm {
	tb.Helper()
	farm := &Farm{}
	farm.serveOn(tb, host, handler, (*httptest.Server).Start)
	return farm
}

func (f *Farm) serve(tb testing.TB, hosts int, handler http.Handler, start func(*httptest.Server)) {
	tb.Helper()
	for i := range hosts {
		f.serveOn(tb, address(i).String(), handler, start)
	}
}

func (f *Farm) serveOn(tb testing.TB, host string, handler http.Handler, start func(*httptest.Server)) {
	tb.Helper()
	server := &httptest.Server{Listener: listen(tb, host), Config: &http.Server{Handler: f.logged(host, handler)}}
	start(server)
	tb.Cleanup(func() {
		server.CloseClientConnections() // Close alone would wait for a stalled handler
		server.Close()
	})
	f.URLs = append(f.URLs, server.URL)
}

func listen(tb testing.TB, host string) net.Listener {
	tb.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		tb.Skipf("this system cannot listen on %s: %v", host, err)
	}
	return listener
}

func address(host int) net.IP {
	return net.IPv4(127, 1, byte(host/250), byte(host%250+1))
}

func (f *Farm) logged(host string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.record(Request{
			Host: host, Path: r.RequestURI,
			URL: requestURL(r), Proto: r.Proto, Header: r.Header, Client: r.RemoteAddr,
		})
		next.ServeHTTP(w, r)
	}
}

func (f *Farm) record(r Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Time = time.Now()
	f.log = append(f.log, r)
}

func requestURL(r *http.Request) string {
	if r.URL.Host != "" { // a request to a proxy
		return r.RequestURI
	}
	if r.TLS != nil {
		return "https://" + r.Host + r.RequestURI
	}
	return "http://" + r.Host + r.RequestURI
}

// Requests returns the log so far.
func (f *Farm) Requests() Log {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.log)
}

// List returns perHost different URLs of each host, sorted by host.
func (f *Farm) List(perHost int) []string {
	var urls []string
	for _, base := range f.URLs {
		urls = append(urls, List(base, perHost)...)
	}
	return urls
}

// List returns that many different URLs under base.
func List(base string, count int) []string {
	urls := make([]string, count)
	for i := range urls {
		urls[i] = fmt.Sprintf("%s/page%d.txt", base, i)
	}
	return urls
}
