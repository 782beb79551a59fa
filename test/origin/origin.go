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

// Request is one line of the log.
type Request struct {
	Time       time.Time
	Host, Path string
}

// Farm is a set of hosts that share a handler and a log.
type Farm struct {
	// URLs holds each host's base URL, without a trailing slash.
	URLs []string

	mu  sync.Mutex
	log []Request
}

// Start serves handler on that many 127.x.y.z addresses until the test ends.
// It skips the test where they cannot be bound.
func Start(tb testing.TB, hosts int, handler http.Handler) *Farm {
	tb.Helper()
	farm := &Farm{}
	for i := range hosts {
		host := fmt.Sprintf("127.1.%d.%d", i/250, i%250+1)
		listener, err := net.Listen("tcp", host+":0")
		if err != nil {
			tb.Skipf("this system cannot listen on %s: %v", host, err)
		}
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: farm.logged(host, handler)}}
		server.Start()
		tb.Cleanup(server.Close)
		farm.URLs = append(farm.URLs, server.URL)
	}
	return farm
}

func (f *Farm) logged(host string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.log = append(f.log, Request{Time: time.Now(), Host: host, Path: r.RequestURI})
		f.mu.Unlock()
		next.ServeHTTP(w, r)
	}
}

// Requests returns the log so far, in order of arrival.
func (f *Farm) Requests() []Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.log)
}

// Body is what [Pages] serves at a URL.
func Body(url string) string { return "the page at " + url + "\n" }

// Pages answers /robots.txt with 404, and any other path with its [Body] after latency.
func Pages(latency time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		select {
		case <-time.After(latency):
			fmt.Fprint(w, Body("http://"+r.Host+r.RequestURI))
		case <-r.Context().Done():
		}
	}
}
