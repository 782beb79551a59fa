package web_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/origin"
)

// TestOddTLS covers the set-ups that browsers accept and crypto/tls does not. It is
// one test so that its parts share an RSA key, which is slow to make.
func TestOddTLS(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	for name, part := range map[string]func(*scene){
		"fallback":               testFallback,
		"fallback is per origin": testFallbackIsPerOrigin,
		"no needless fallback":   testNoNeedlessFallback,
		"obsolete server":        testObsoleteServer,
		"bad certificate":        testBadCertificate,
		"renegotiation":          testRenegotiation,
		"negative serial":        testNegativeSerial,
		"missing issuer":         testMissingIssuer,
		"bad issuer":             testBadIssuer,
		"guarded issuer":         testGuardedIssuer,
		"issuer is fetched once": testIssuerIsFetchedOnce,
		"issuer is never a root": testIssuerIsNeverARoot,
		"no needless issuer":     testNoNeedlessIssuer,
	} {
		(&scene{T: t, key: key}).run(name, part)
	}
}

type chain = []*origin.Certificate

// way is how a client comes to a site. The zero way is straight to its address.
type way struct{ named, redirected, proxied, http2 bool }

const proxyLogin = "gate:keeper"

// scene is a test with a trusted root, and a server for the certificates of issuers.
type scene struct {
	*testing.T
	way
	key    *rsa.PrivateKey
	root   *origin.Certificate
	config httpfetch.Config

	files   routes
	issuers *origin.Farm
	proxy   *origin.Farm // after [scene.visit], if the way is proxied
}

// run is a parallel subtest in a scene of its own.
func (s *scene) run(name string, test func(*scene)) {
	s.Run(name, func(t *testing.T) {
		t.Parallel()
		s := &scene{T: t, key: s.key, root: origin.NewRoot(t), files: routes{}}
		s.issuers = origin.StartOn(t, otherHost, s.files)
		s.config = httpfetch.Config{
			RootCAs: x509.NewCertPool(), Resolver: namesAt(t, firstHost).Resolver(),
			AllowNets: []netip.Prefix{netip.MustParsePrefix(firstHost + "/32"), netip.MustParsePrefix(otherHost + "/32")},
			Header:    http.Header{"X-Api-Key": {secret}, "Cookie": {"id=" + secret}},
		}
		s.config.RootCAs.AppendCertsFromPEM([]byte(s.root.PEM()))
		test(s)
	})
}

// eachWay runs a test once for each way to a site.
func (s *scene) eachWay(name string, test func(*scene)) {
	for how, way := range map[string]way{
		"direct":     {},
		"redirected": {redirected: true, named: true},
		"proxied":    {proxied: true},
		"HTTP2":      {http2: true, named: true},
	} {
		s.run(name+"/"+how, func(s *scene) {
			s.way = way
			test(s)
		})
	}
}

// leaf is a chain of just a leaf.
func (s *scene) leaf(issuer *origin.Certificate, traits ...origin.Trait) chain {
	return chain{issuer.Leaf(s.key, traits...)}
}

// start serves a site that keeps no connection, so that each request has a handshake.
func (s *scene) start(how origin.Handshake, sent chain) *origin.HandshakeFarm {
	s.http2 = s.http2 && how.Suites == nil // HTTP/2 forbids the old suites
	how.HTTP2 = s.http2
	if how.Large == origin.Silence {
		s.config.ConnectTimeout = time.Second
	}
	return origin.StartHandshake(s.T, how, sent, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		routes{}.ServeHTTP(w, r)
	}))
}

// startProxy tunnels to the sites and nowhere else. It answers plain requests
// itself, as the issuers' server would.
func (s *scene) startProxy(sites ...*origin.Farm) *origin.Farm {
	return origin.StartOn(s.T, otherHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, site := range sites {
			if r.Host == hostPort(site.URLs[0]) {
				origin.Tunnel(r.Host)(w, r)
				return
			}
		}
		s.files.ServeHTTP(w, r)
	}))
}

// visit gets a page of the site by the scene's way, with no retry, and returns its URL too.
func (s *scene) visit(site *origin.Farm) (answer, string) {
	base := site.URLs[0]
	if s.named {
		base = withHost(base, name("site"))
	}
	page, given := base+"/a", base+"/a"
	if s.redirected {
		given = via(origin.Start(s.T, 1, routes{}).URLs[0], page)
	}
	if s.proxied {
		s.proxy = s.startProxy(site)
		s.config.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse(withLogin(proxyLogin, s.proxy.URLs[0])) }
	}
	return newClient(s.T, s.config).get(withLogin(login, given)), page
}

func (s *scene) wantFetched(site *origin.Farm) {
	s.Helper()
	got, page := s.visit(site)
	got.want(core.OK).after(1).with(origin.Body(page))
	wantPaths(s.T, site.Requests(), robots, "/a")
	for _, request := range site.Requests() {
		if s.http2 && request.Proto != "HTTP/2.0" {
			s.Errorf("%s came by %s, want HTTP/2", request.Path, request.Proto)
		}
	}
}

func (s *scene) wantRefused(site *origin.Farm) {
	s.Helper()
	got, _ := s.visit(site)
	got.want(core.TLSError)
	wantPaths(s.T, site.Requests())
}

// publish returns a new URL of the issuers' server.
func (s *scene) publish(handler http.Handler) string {
	path := fmt.Sprintf("/%d", len(s.files))
	s.files[path] = handler
	return s.issuers.URLs[0] + path
}

func der(c *origin.Certificate) http.Handler { return text(string(c.DER)) }

// under issues a leaf whose AIA field leads to its issuer.
func (s *scene) under(issuer *origin.Certificate, traits ...origin.Trait) chain {
	return s.leaf(issuer, append(traits, origin.IssuerAt(s.publish(der(issuer))))...)
}
