package httpfetch

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urlflow/urlflow/core"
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
	f, err := New(Config{AllowPrivate: true}, NewPacer(Limits{}))
	if err != nil {
		t.Fatal(err)
	}
	s := &memorySite{t: t, fetcher: f, robots: robots}
	for _, transport := range f.transports {
		transport.RegisterProtocol("http", s)
	}
	return s
}

func (s *memorySite) RoundTrip(req *http.Request) (*http.Response, error) {
	body := "page"
	if req.URL.Path == "/robots.txt" {
		s.robotsFetches++
		body = s.robots
	}
	if s.down {
		return nil, io.EOF
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (s *memorySite) want(port int, outcome core.Outcome, robotsFetches int) {
	s.t.Helper()
	result, err := s.fetcher.ProcessURL(s.t.Context(), core.Request{URL: fmt.Sprintf("http://127.0.0.1:%d/a", port)}, &robotsBody{})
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
	origins := maxRobotsBytes/rules.Len() + 5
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
