package web_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// onManyNames returns a URL of the site at base under each of that many names.
func onManyNames(base string, count int) []string {
	urls := make([]string, count)
	for i := range urls {
		urls[i] = withHost(base, name(fmt.Sprint("host", i))) + "/a"
	}
	return urls
}

func TestLookUpsAreMergedAndCached(t *testing.T) {
	t.Parallel()
	names := origin.StartDNS(t, func(string) origin.Answer {
		time.Sleep(100 * time.Millisecond) // dials pile up behind it
		return origin.Answer{IPv4: []string{firstHost}}
	})
	farm := origin.Start(t, 1, reply(200, "page", "Connection", "close"))
	urls := origin.List(withHost(farm.URLs[0], name("a")), 100)

	results := download(harness.New(t), urls, "--dns", names.Addr, "--ignore-robots", "--host-concurrency", "20")

	wantOutcome(t, results, "ok", urls...)
	if queries, requests := names.Queries(name("a")), len(farm.Requests()); queries != 1 || requests != len(urls) {
		t.Errorf("%d queries for %d requests", queries, requests)
	}
}

func TestLookUpsAreBounded(t *testing.T) {
	t.Parallel()
	const hosts = 400
	var inFlight gauge
	names := origin.StartDNS(t, func(string) origin.Answer {
		inFlight.add(1)
		defer inFlight.add(-1)
		time.Sleep(200 * time.Millisecond)
		return origin.Answer{IPv4: []string{firstHost}}
	})
	farm := origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, Resolver: names.Resolver()})

	for _, a := range c.getAll(onManyNames(farm.URLs[0], hosts)) {
		a.want(core.OK)
	}

	// A look-up is two queries, so without a bound there would be twice as many as hosts.
	if peak := inFlight.peak(); peak >= hosts || peak <= 2 {
		t.Errorf("%d queries at once for %d hosts", peak, hosts)
	}
}

func TestNoSuchNameIsFinalAtOnce(t *testing.T) {
	t.Parallel()
	names, farm := noNames(t), origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 3, Resolver: names.Resolver()})

	for _, url := range origin.List(withHost(farm.URLs[0], name("gone")), 30) {
		if a := c.get(url).want(core.DNSError); a.Attempts > 1 {
			t.Fatalf("got %+v", a.Result)
		}
	}

	if queries := names.Queries(name("gone")); queries != 1 {
		t.Errorf("%d queries", queries)
	}
}

func TestHyphenMayBeAtTheEdgeOfALabel(t *testing.T) {
	t.Parallel()
	answers := map[string]origin.Answer{name("alias"): {Alias: name("-b-"), IPv4: []string{firstHost}}}
	for _, label := range []string{"a-", "-a", "-", "www.-a--.b-", "a_.b-"} {
		answers[name(label)] = origin.Answer{IPv4: []string{firstHost}}
	}
	names, farm := origin.StartDNS(t, func(host string) origin.Answer { return answers[host] }), origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{Resolver: names.Resolver()})

	for host := range answers {
		c.get(withHost(farm.URLs[0], host) + "/a").want(core.OK)
	}
	c.get(withHost(farm.URLs[0], name("gone-"))).want(core.DNSError)
}

func TestFifthAddressIsTried(t *testing.T) {
	t.Parallel()
	const live = "127.0.0.15"
	names := origin.StartDNS(t, func(string) origin.Answer {
		return origin.Answer{IPv4: []string{"127.0.0.11", "127.0.0.12", "127.0.0.13", "127.0.0.14", live}}
	})
	farm := origin.StartOn(t, live, routes{})

	newClient(t, httpfetch.Config{Resolver: names.Resolver()}).get(withHost(farm.URLs[0], name("five"))).want(core.OK)
}

func TestNameServerFailureIsRetried(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	failing.Store(true)
	names := origin.StartDNS(t, func(string) origin.Answer {
		return origin.Answer{Fail: failing.Load(), IPv4: []string{firstHost}}
	})
	farm := origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 2, Resolver: names.Resolver()})
	base := withHost(farm.URLs[0], name("shaky"))

	c.get(base + "/a").want(core.DNSError).after(3)
	if queries := names.Queries(name("shaky")); queries < 3 {
		t.Errorf("%d queries in three attempts", queries)
	}

	failing.Store(false)
	c.get(base + "/b").want(core.OK)
	wantPaths(t, farm.Requests(), "/b")
}

func TestSilentNameServerIsRetriedAndBlamed(t *testing.T) {
	t.Parallel()
	names := origin.StartDNS(t, func(string) origin.Answer {
		<-t.Context().Done()
		return origin.Answer{}
	})
	farm := origin.Start(t, 1, routes{})
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1, ConnectTimeout: 500 * time.Millisecond, Resolver: names.Resolver()})

	c.get(withHost(farm.URLs[0], name("silent"))).want(core.DNSError).after(2)
}
