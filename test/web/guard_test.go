package web_test

import (
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func only(address string) []netip.Prefix {
	return []netip.Prefix{netip.MustParsePrefix(address + "/32")}
}

func TestGuardJudgesTheAddressDialled(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{
		otherHost, "2130837505", "0x7f020001", "0177.2.0.01", "127.2.1", "127.2.0.1.", "１２７。２。０。１", "%31%32%37.2.0.1",
		"[::ffff:127.2.0.1]", "[::FFFF:7f02:1]", name("inner"),
	} {
		t.Run(spelling, func(t *testing.T) {
			t.Parallel()
			inner := origin.StartCable(t, origin.StartOn(t, otherHost, routes{}).URLs[0])
			url, names := withHost(inner.URL, spelling)+"/a", namesAt(t, otherHost).Resolver()
			outer := origin.Start(t, 1, routes{robots: redirect(url)})

			for _, ignoreRobots := range []bool{false, true} {
				c := newClient(t, httpfetch.Config{AllowNets: only(firstHost), Resolver: names, Retries: 2, IgnoreRobots: ignoreRobots})
				c.get(url).want(core.BlockedAddress)
				if a := c.get(via(outer.URLs[0], url)); ignoreRobots {
					a.want(core.BlockedAddress).after(1)
				}
			}
			if connections := inner.Connections(); connections != 0 {
				t.Errorf("%d connections to the guarded address", connections)
			}

			// The spelling does lead there.
			newClient(t, httpfetch.Config{AllowNets: only(otherHost), Resolver: names}).get(url).want(core.OK)
		})
	}
}

func TestLoopbackIsBlockedByDefault(t *testing.T) {
	t.Parallel()
	cable, user := origin.StartCable(t, origin.Start(t, 1, routes{}).URLs[0]), harness.New(t)
	urls := origin.List(cable.URL, 30)

	user.Run("fetch", "--out", "out", user.WriteList("urls.txt", urls)).Expect(0)

	wantOutcome(t, user.Output("out").OneEach(urls), "blocked_address", urls...)
	if connections := cable.Connections(); connections != 0 {
		t.Errorf("%d connections", connections)
	}
}

func TestOnlyHTTPAndHTTPSAreFetched(t *testing.T) {
	t.Parallel()
	target, source := origin.StartCable(t, origin.Start(t, 1, routes{}).URLs[0]), origin.Start(t, 1, routes{})
	user := harness.New(t)
	file, address := filepath.ToSlash(user.Path(user.WriteFile("local.txt", "local"))), hostPort(target.URL)
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 1})

	for _, url := range []string{"file://" + file, "ftp://" + address, "gopher://" + address, "ws://" + address, "data:text/plain,a"} {
		c.get(url).want(core.InvalidURL)
		c.get(via(source.URLs[0], url)).want(core.BadResponse).after(1).with("")
	}

	if connections := target.Connections(); connections != 0 {
		t.Errorf("%d connections", connections)
	}
}
