package web_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/urlflow/urlflow/test/origin"
)

// An origin.Start farm begins at firstHost. Hosts that must differ from its own use the others.
const (
	firstHost = "127.1.0.1"
	otherHost = "127.2.0.1"
	thirdHost = "127.2.0.2"
)

// routes is a site. Other paths are origin.Pages, or redirect if they have a "to" parameter.
type routes map[string]http.Handler

func (s routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler, ok := s[r.URL.Path]
	switch {
	case ok:
	case r.URL.Query().Has("to"):
		handler = redirect(r.URL.Query().Get("to"))
	default:
		handler = origin.Pages(0)
	}
	handler.ServeHTTP(w, r)
}

// via is a URL of the [routes] at base that redirects to target.
func via(base, target string) string { return base + "/go?to=" + url.QueryEscape(target) }

// reply answers with a status, a body, and headers given as name and value in turn.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func text(body string) http.HandlerFunc { return reply(http.StatusOK, body) }

// redirect sends location as it is, which http.Redirect would not.
func redirect(location string) http.HandlerFunc {
	return reply(http.StatusFound, "", "Location", location)
}

// atFirst gives that many requests to early, and the rest to later.
func atFirst(requests int64, early, later http.Handler) http.HandlerFunc {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) <= requests {
			early.ServeHTTP(w, r)
		} else {
			later.ServeHTTP(w, r)
		}
	}
}

// endless sends a start, and then filler until the client leaves.
func endless(status int, start, filler string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply(status, start)(w, r)
		for chunk := strings.Repeat(filler, 1000); ; {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	}
}

// gauge counts what is under way.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
}

func (g *gauge) peak() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.most
}

func noNames(t *testing.T) *origin.DNS {
	t.Helper()
	return origin.StartDNS(t, func(string) origin.Answer { return origin.Answer{} })
}

// namesAt gives all names of origin.Domain one address.
func namesAt(t *testing.T, address string) *origin.DNS {
	t.Helper()
	return origin.StartDNS(t, func(string) origin.Answer { return origin.Answer{IPv4: []string{address}} })
}

func name(label string) string { return label + "." + origin.Domain }

// withHost replaces the host of a base URL, and keeps its scheme and port.
func withHost(base, host string) string {
	scheme, _, _ := strings.Cut(base, "://")
	return scheme + "://" + host + base[strings.LastIndex(base, ":"):]
}

// hostPort is a base URL without its scheme.
func hostPort(base string) string {
	_, rest, _ := strings.Cut(base, "://")
	return rest
}

// refusing is a base URL on a port of the test's own that refuses connections.
func refusing(t *testing.T, host string) string {
	t.Helper()
	cable := origin.StartCable(t, origin.StartOn(t, host, routes{}).URLs[0])
	cable.Cut()
	return cable.URL
}
