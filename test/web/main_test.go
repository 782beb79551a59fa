// Package web_test holds urlflow against the broken and the touchy servers of
// the real web, played on loopback. Where a flag or the runtime matters it
// drives the binary; elsewhere the fetcher, whose waits can be made short.
//
// Times are checked only from below, so that a slow machine fails nothing.
package web_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"flag"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// patience only turns a hang into a failure.
const patience = time.Minute

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them than there are cores can run at once.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	harness.Main(m)
}

// fetch is the command that downloads from loopback into "out", unpaced.
func fetch(args ...string) []string {
	return append([]string{"fetch", "--out", "out", "--allow-net", "127.0.0.0/8", "--rate", "0"}, args...)
}

// download runs [fetch] on urls to its end, and returns their results.
func download(user *harness.User, urls []string, flags ...string) map[string]harness.Result {
	user.Run(fetch(append(flags, user.WriteList("urls.txt", urls))...)...).Expect(0)
	return user.Output("out").OneEach(urls)
}

func wantOutcome(t *testing.T, results map[string]harness.Result, outcome string, urls ...string) {
	t.Helper()
	for _, url := range urls {
		if results[url].Outcome != outcome {
			t.Fatalf("got %+v, want %s", results[url], outcome)
		}
	}
}

func wantPaths(t *testing.T, log origin.Log, paths ...string) {
	t.Helper()
	if got := log.Paths(); !slices.Equal(got, paths) {
		t.Errorf("the origin was asked for %q, want %q", got, paths)
	}
}

// wantSpaced requires the requests to have taken an interval each since a time before the first.
func wantSpaced(t *testing.T, log origin.Log, since time.Time, interval time.Duration) {
	t.Helper()
	for i, request := range log {
		if after := request.Time.Sub(since); after < time.Duration(i)*interval {
			t.Fatalf("request %d, for %s, came after only %s; want %s each", i+1, request.URL, after, interval)
		}
	}
}

// client is the fetcher as a library.
type client struct {
	t       *testing.T
	fetcher *httpfetch.Fetcher
	maxBody int64
}

// newClient fills in quick retries, leave to dial loopback, and a resolver that knows no name.
func newClient(t *testing.T, config httpfetch.Config) client {
	t.Helper()
	if config.RetryWait == 0 {
		config.RetryWait = time.Millisecond
	}
	if config.AllowNets == nil {
		config.AllowNets = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	}
	if config.Resolver == nil {
		config.Resolver = noNames(t).Resolver()
	}
	fetcher, err := httpfetch.New(config, httpfetch.NewPacer(httpfetch.Limits{}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fetcher.Close() })
	return client{t: t, fetcher: fetcher}
}

type answer struct {
	core.Result
	Body string

	t *testing.T
}

type sink struct{ bytes.Buffer }

func (s *sink) Rewind() error { s.Reset(); return nil }

func (c client) get(url string) answer {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	var body sink
	result, err := c.fetcher.ProcessURL(ctx, core.Request{URL: url, MaxBody: c.maxBody}, &body)
	if err != nil {
		c.t.Errorf("%s: %v", url, err)
	}
	return answer{Result: result, Body: body.String(), t: c.t}
}

// getAll downloads the URLs at once.
func (c client) getAll(urls []string) []answer {
	answers := make([]answer, len(urls))
	var all sync.WaitGroup
	for i, url := range urls {
		all.Go(func() { answers[i] = c.get(url) })
	}
	all.Wait()
	return answers
}

func (a answer) want(outcome core.Outcome) answer {
	a.t.Helper()
	if a.Outcome != outcome || a.Deferral != nil || (outcome == core.OK) != (a.Error == "") {
		a.t.Fatalf("got %+v, want %s", a.Result, outcome)
	}
	return a
}

func (a answer) after(attempts int) answer {
	a.t.Helper()
	if a.Attempts != attempts {
		a.t.Errorf("got %+v, want %d attempts", a.Result, attempts)
	}
	return a
}

func (a answer) with(body string) {
	a.t.Helper()
	if a.Body != body {
		a.t.Errorf("got the body %.80q (%d bytes), want %.80q (%d)", a.Body, len(a.Body), body, len(body))
	}
}

func trust(t *testing.T, farm *origin.Farm) *x509.CertPool {
	t.Helper()
	text, err := os.ReadFile(farm.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(text)
	return pool
}

func countOutcomes(results map[string]harness.Result) map[string]int {
	counts := map[string]int{}
	for _, result := range results {
		counts[result.Outcome]++
	}
	return counts
}
