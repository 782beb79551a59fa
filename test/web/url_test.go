package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/origin"
)

// wantRequested requires given, both as input and as a Location, to reach the farm as sent.
func wantRequested(t *testing.T, c client, farm *origin.Farm, given, sent string) {
	t.Helper()
	source := origin.StartOn(t, otherHost, redirect(given))
	for _, url := range []string{given, source.URLs[0]} {
		before := len(farm.Requests())
		a := c.get(url)
		if log := farm.Requests()[before:]; a.Outcome != core.OK || len(log) != 1 || log[0].URL != sent {
			t.Errorf("%q, by way of %q: got %+v and the requests %v, want %q", given, url, a.Result, log.CountByURL(), sent)
		}
	}
}

func TestPathsAndQueriesGoOutAsFromABrowser(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, text("page"))
	c, base := newClient(t, httpfetch.Config{IgnoreRobots: true}), farm.URLs[0]
	for given, sent := range map[string]string{
		"":                        "/",
		"?q":                      "/?q",
		"/a b/c d?e f":            "/a%20b/c%20d?e%20f",
		"/café/日本?q=é":            "/caf%C3%A9/%E6%97%A5%E6%9C%AC?q=%C3%A9",
		"/a/./b/../c/%2e%2E/d":    "/a/d",
		"/../../a":                "/a",
		"/a#part":                 "/a",
		"/a?b#c?d%":               "/a?b",
		"/a?":                     "/a?",
		"//a//b":                  "//a//b",
		`/a\b`:                    "/a/b",
		"/CaSe?Q=V":               "/CaSe?Q=V",
		"/a%2Fb%2fc%7E%41%25":     "/a%2Fb%2fc%7E%41%25",
		"/a%2Fb c":                "/a%2Fb%20c",
		"/%E9%FF":                 "/%E9%FF",
		"/a(1),b;c=d:e@f!$&'*+[]": "/a(1),b;c=d:e@f!$&'*+[]",
		"/?z=1&a=2&z=0&&b&c=+;d":  "/?z=1&a=2&z=0&&b&c=+;d",
		"/?sig=a%2Bb%3d&off=50%":  "/?sig=a%2Bb%3d&off=50%",
	} {
		wantRequested(t, c, farm, base+given, base+sent)
	}
}

func TestHostsAreReadAsByABrowser(t *testing.T) {
	t.Parallel()
	farm := origin.Start(t, 1, text("page"))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Resolver: namesAt(t, firstHost).Resolver()})
	at := func(host string) string { return withHost(farm.URLs[0], host) + "/a" }
	for given, sent := range map[string]string{
		name("MiXed"):         name("mixed"),
		name("Bücher"):        name("xn--bcher-kva"),
		name("b%C3%BCcher"):   name("xn--bcher-kva"),
		name("xn--bcher-kva"): name("xn--bcher-kva"),
		name("faß"):           name("xn--fa-hia"),
		name("under_score"):   name("under_score"),
		name("r3---cache"):    name("r3---cache"),
		name("dotted") + ".":  name("dotted") + ".",
	} {
		wantRequested(t, c, farm, at(given), at(sent))
	}
	wantRequested(t, c, farm, "HTTP://"+hostPort(at(firstHost)), at(firstHost))
}

func TestTrailingDotMatchesTheCertificate(t *testing.T) {
	t.Parallel()
	farm := origin.StartTLS(t, 1, text("page"))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Resolver: namesAt(t, firstHost).Resolver(), RootCAs: trust(t, farm)})
	url := withHost(farm.URLs[0], name("dotted")+".") + "/a"
	wantRequested(t, c, farm, url, url)
}

func TestIPv6Literals(t *testing.T) {
	t.Parallel()
	farm := origin.StartOn(t, "::1", text("page"))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true})
	for _, host := range []string{"[::1]", "[0:0:0:0:0:0:0:0001]"} {
		wantRequested(t, c, farm, withHost(farm.URLs[0], host)+"/a", farm.URLs[0]+"/a")
	}
}

// A test cannot listen on port 80, so a proxy shows what is asked for.
func TestEmptyPortIsTheDefault(t *testing.T) {
	t.Parallel()
	proxy := origin.Start(t, 1, text("page"))
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Proxy: func(target *url.URL) (*url.URL, error) {
		if target.Hostname() == otherHost {
			return nil, nil
		}
		return url.Parse(proxy.URLs[0])
	}})
	for _, port := range []string{":", ":80", ":0080"} {
		wantRequested(t, c, proxy, "http://"+name("a")+port+"/a", "http://"+name("a")+"/a")
	}
}

// Go's own server would refuse these paths, which a browser sends as they are.
func TestStrayPercentIsFetched(t *testing.T) {
	t.Parallel()
	farm := origin.StartLenient(t)
	c, base := newClient(t, httpfetch.Config{IgnoreRobots: true}), farm.URLs[0]
	for _, path := range []string{"/100%", "/50%off/%2F%zz%4"} {
		wantRequested(t, c, farm, base+path, base+path)
	}
}

func TestRelativeLocations(t *testing.T) {
	t.Parallel()
	for location, sent := range map[string]string{
		"next page":     "/dir/sub/next%20page",
		"../é#part":     "/dir/%C3%A9",
		"?b=2&a=1":      "/dir/sub/start?b=2&a=1",
		"/a:b":          "/a:b",
		"//HOST/a/../b": "/b",
		"/caf\xe9":      "/caf%E9", // Latin-1, from a server that expects its own bytes back
	} {
		farm := origin.Start(t, 1, atFirst(1, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			redirect(strings.Replace(location, "HOST", r.Host, 1))(w, r)
		}), text("page")))

		a := newClient(t, httpfetch.Config{IgnoreRobots: true}).get(farm.URLs[0] + "/dir/sub/start?old").want(core.OK)

		wantPaths(t, farm.Requests(), "/dir/sub/start?old", sent)
		if a.FinalURL != farm.URLs[0]+sent {
			t.Errorf("%q led to %q, want %q", location, a.FinalURL, sent)
		}
	}
}
