package web_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// The proxies of plain HTTP serve the pages themselves, so that they lead nowhere.

func TestProxyCarriesPlainRequests(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"--proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			proxy, site := origin.StartOn(t, otherHost, routes{}), origin.Start(t, 1, routes{})
			base, user := withHost(site.URLs[0], name("a")), harness.New(t)
			flags := []string{"--dns", namesAt(t, firstHost).Addr}
			if address := withLogin(login, proxy.URLs[0]); setting == "--proxy" {
				flags = append(flags, setting, address)
				user.Env = append(user.Env, "HTTP_PROXY="+refusing(t, thirdHost)) // the flag wins
			} else {
				user.Env = append(user.Env, setting+"="+address)
			}

			wantOutcome(t, download(user, []string{base + "/a b"}, flags...), "ok", base+"/a b")

			wantPaths(t, proxy.Requests(), base+robots, base+"/a%20b")
			wantHeader(t, proxy.Requests(), "Proxy-Authorization", basic(login))
			wantPaths(t, site.Requests())
		})
	}
}

func TestProxyTunnelsHTTPS(t *testing.T) {
	t.Parallel()
	site := origin.StartTLS(t, 1, routes{})
	proxy := origin.StartOn(t, otherHost, origin.Tunnel(hostPort(site.URLs[0])))
	base, user := withHost(site.URLs[0], name("known-only-to-the-proxy")), harness.New(t)
	user.Env = append(user.Env, "HTTPS_PROXY="+withLogin(login, proxy.URLs[0]))

	results := download(user, []string{base + "/a"}, "--dns", noNames(t).Addr, "--ca-file", site.CAFile)

	wantOutcome(t, results, "ok", base+"/a")
	wantPaths(t, proxy.Requests(), hostPort(base))
	wantHeader(t, proxy.Requests(), "Proxy-Authorization", basic(login))
	wantPaths(t, site.Requests(), robots, "/a")
	wantHeader(t, site.Requests(), "Proxy-Authorization", "")
}

func TestNoProxyExemptsHosts(t *testing.T) {
	t.Parallel()
	proxy, site := origin.StartOn(t, otherHost, routes{}), origin.Start(t, 1, routes{})
	urls := []string{withHost(site.URLs[0], name("direct")) + "/a", withHost(site.URLs[0], name("far")) + "/b"}
	user := harness.New(t)
	user.Env = append(user.Env, "HTTP_PROXY="+proxy.URLs[0], "NO_PROXY="+name("direct"))

	wantOutcome(t, download(user, urls, "--dns", namesAt(t, firstHost).Addr, "--ignore-robots"), "ok", urls...)

	wantPaths(t, site.Requests(), "/a")
	wantPaths(t, proxy.Requests(), urls[1])
}

func TestProxyIsExemptFromTheGuardButTargetsAreNot(t *testing.T) {
	t.Parallel()
	proxy, inner := origin.StartOn(t, otherHost, routes{}), origin.StartOn(t, thirdHost, routes{})
	allowed := origin.Start(t, 1, routes{}).URLs[0]
	bounce := via(allowed, inner.URLs[0])
	blocked := []string{inner.URLs[0], withHost(inner.URLs[0], name("inner")), proxy.URLs[0], bounce}
	urls, user := append([]string{allowed + "/a"}, blocked...), harness.New(t)

	user.Run("fetch", "--out", "out", "--rate", "0", "--ignore-robots", "--allow-net", firstHost, "--proxy", proxy.URLs[0],
		"--dns", namesAt(t, thirdHost).Addr, user.WriteList("urls.txt", urls)).Expect(0)

	results := user.Output("out").OneEach(urls)
	wantOutcome(t, results, "ok", urls[0])
	wantOutcome(t, results, "blocked_address", blocked...)
	if got := proxy.Requests().CountByURL(); len(got) != 2 || got[urls[0]] != 1 || got[bounce] != 1 {
		t.Errorf("the proxy was asked for %v", got)
	}
	wantPaths(t, inner.Requests())
}

func TestBrokenProxyIsNoURLsFault(t *testing.T) {
	t.Parallel()
	answering := func(status int) func(*testing.T) string {
		return func(t *testing.T) string { return origin.StartOn(t, otherHost, reply(status, "")).URLs[0] }
	}
	saying := func(scheme, words string) func(*testing.T) string {
		return func(t *testing.T) string {
			return scheme + origin.StartSocket(t, otherHost, func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 1<<10))
				_, _ = io.WriteString(conn, words)
			})
		}
	}
	for name, start := range map[string]func(*testing.T) string{
		"unreachable":         func(t *testing.T) string { return refusing(t, otherHost) },
		"407":                 answering(http.StatusProxyAuthRequired),
		"401 to CONNECT":      answering(http.StatusUnauthorized),
		"405 to CONNECT":      answering(http.StatusMethodNotAllowed),
		"SOCKS as HTTP":       func(t *testing.T) string { return "http://" + origin.StartSOCKS(t, otherHost, "") },
		"SOCKS that objects":  saying("http://", "\x05\xff"),
		"another service":     saying("http://", "SSH-2.0-x\r\n"),
		"HTTP as SOCKS":       saying("socks5://", "HTTP/1.1 400 Bad Request\r\n\r\n"),
		"SOCKS that hangs up": saying("socks5://", ""),
	} {
		for _, scheme := range []string{"http", "https"} {
			if scheme == "http" && strings.HasSuffix(name, "CONNECT") {
				continue
			}
			t.Run(name+" for "+scheme, func(t *testing.T) {
				t.Parallel()
				site, user, proxy := origin.Start(t, 1, routes{}), harness.New(t), start(t)
				url := strings.Replace(site.URLs[0], "http", scheme, 1)

				exit := user.Run(fetch("--proxy", withLogin(login, proxy), url)...).Expect(1, "proxy "+hostPort(proxy))

				wantNoSecret(t, "the message", exit.Stderr)
				if results := user.Output("out").Count(); results != 0 {
					t.Errorf("%d results", results)
				}
				wantPaths(t, site.Requests())
			})
		}
	}
}

func through(proxy string) func(*url.URL) (*url.URL, error) {
	return func(*url.URL) (*url.URL, error) { return url.Parse(proxy) }
}

func TestOriginsFaultsAreNotItsProxys(t *testing.T) {
	t.Parallel()
	pages := routes{"/407": reply(http.StatusProxyAuthRequired, ""), "/hangs-up": origin.Raw("")}
	plain, secure := origin.Start(t, 1, pages), origin.StartTLS(t, 1, pages)
	socks := "socks5://" + origin.StartSOCKS(t, otherHost, hostPort(plain.URLs[0]))
	// This one hangs up on everything but a tunnel to itself.
	curt := "http://" + origin.StartSocket(t, otherHost, func(conn net.Conn) {
		if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil && req.RequestURI == conn.LocalAddr().String() {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		}
	})
	for _, c := range []struct {
		proxy, url string
		want       core.Outcome
	}{
		{"", plain.URLs[0] + "/407", core.HTTPError},
		{socks, plain.URLs[0] + "/407", core.HTTPError},
		{origin.StartOn(t, otherHost, origin.Tunnel(hostPort(secure.URLs[0]))).URLs[0], secure.URLs[0] + "/407", core.HTTPError},
		{curt, secure.URLs[0], core.ConnectError},
		{socks, plain.URLs[0] + "/hangs-up", core.ConnectError},
		{origin.StartOn(t, otherHost, pages).URLs[0], plain.URLs[0] + "/hangs-up", core.ConnectError},
	} {
		config := httpfetch.Config{IgnoreRobots: true, RootCAs: trust(t, secure)}
		if c.proxy != "" {
			config.Proxy = through(c.proxy)
		}
		newClient(t, config).get(c.url).want(c.want)
	}
}

func TestProxyOverTLSIsVerified(t *testing.T) {
	t.Parallel()
	proxy, page := origin.StartTLS(t, 1, routes{}), origin.StartOn(t, otherHost, routes{}).URLs[0]+"/a"
	newClient(t, httpfetch.Config{Proxy: through(proxy.URLs[0]), RootCAs: trust(t, proxy)}).get(page).want(core.OK).with(origin.Body(page))

	harness.New(t).Run(fetch("--proxy", proxy.URLs[0], page)...).Expect(1, "proxy", "certificate")
}

func TestTunnelThatFailsIsThatURLsResult(t *testing.T) {
	t.Parallel()
	proxy := origin.StartOn(t, otherHost, reply(http.StatusBadGateway, ""))
	urls := origin.StartTLS(t, 1, routes{}).List(1)

	wantOutcome(t, download(harness.New(t), urls, "--proxy", proxy.URLs[0], "--retries", "1", "--max-pause", "0s"), "connect_error", urls...)

	if log := proxy.Requests(); len(log) != 2 {
		t.Errorf("the proxy was asked for %q, want two attempts", log.Paths())
	}
}
