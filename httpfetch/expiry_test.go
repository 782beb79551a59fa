package httpfetch

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/robots"
)

// memorySite stands in for every origin, since a fake clock rules out sockets.
type memorySite struct {
	t       *testing.T
	fetcher *Fetcher
	robots  string
	down    bool

	robotsFetches int
}

func newMemorySite(t *testing.T, robots string) *memorySite {
	t.Helper()
	s := &memorySite{t: t, robots: robots}
	var err error
	if s.fetcher, err = newFetcher(Config{AllowPrivate: true}, NewPacer(Limits{}), s.dial); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.fetcher.Close() })
	return s
}

func (s *memorySite) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		req, err := http.ReadRequest(bufio.NewReader(far))
		if err != nil {
			return
		}
		body := "page"
		if req.URL.Path == "/robots.txt" {
			s.robotsFetches++
			body = s.robots
		}
		if !s.down {
			fmt.Fprintf(far, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		}
	}()
	return near, nil
}

func (s *memorySite) want(port int, outcome core.Outcome, robotsFetches int) {
	s.t.Helper()
	result, err := s.fetcher.ProcessURL(s.t.Context(), core.Request{URL: fmt.Sprintf("http://127.0.0.1:%d/a", port)}, &robots.Body{})
	if err != nil || result.Outcome != outcome || s.robotsFetches != robotsFetches {
		s.t.Fatalf("got %q, %v after %d fetches of robots.txt, want %s after %d", result.Outcome, err, s.robotsFetches, outcome, robotsFetches)
	}
}

func TestRobotsIsKeptForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newMemorySite(t, "")
		site.want(1, core.OK, 1)
		site.robots = "User-agent: *\nDisallow: /\n"
		time.Sleep(24*time.Hour - time.Second)
		site.want(1, core.OK, 1)
		time.Sleep(2 * time.Second)
		site.want(1, core.RobotsDenied, 2)
	})
}

func TestRobotsCacheForgetsTheOldest(t *testing.T) {
	var rules strings.Builder
	rules.WriteString("User-agent: *\n")
	for i := range 400 {
		fmt.Fprintf(&rules, "Disallow: /%01000d\n", i)
	}
	site := newMemorySite(t, rules.String())
	origins := robots.MaxCacheBytes/rules.Len() + 5
	for port := 1; port <= origins; port++ {
		site.want(port, core.OK, port)
	}
	site.want(origins, core.OK, origins)
	site.want(1, core.OK, origins+1)
}

func TestOriginThatWasDownIsTriedAgain(t *testing.T) {
	const downAfter, downFor = 8, time.Minute
	synctest.Test(t, func(t *testing.T) {
		site := newMemorySite(t, "")
		site.down = true
		for i := range downAfter {
			time.Sleep(time.Second) // failures at one moment are no proof
			site.want(1, core.ConnectError, i+1)
		}
		site.down = false
		site.want(1, core.HostDown, downAfter)
		time.Sleep(downFor + time.Second)
		site.want(1, core.OK, downAfter+1)
	})
}
