package web_test

import (
	"crypto/tls"
	"slices"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// The parts of TestOddTLS that concern the handshake.

const (
	rsaSuite   = tls.TLS_RSA_WITH_AES_128_GCM_SHA256
	usualSuite = tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
)

// withSuites is a server of TLS 1.2 with just these suites.
func withSuites(suites ...uint16) origin.Handshake {
	return origin.Handshake{Version: tls.VersionTLS12, Suites: suites}
}

// rsaOnly is a server with just RSA key exchange, and these refusals.
func rsaOnly(noSuite, large origin.Refusal) origin.Handshake {
	how := withSuites(rsaSuite)
	how.NoSuite, how.Large = noSuite, large
	return how
}

func isUnusual(hello origin.Hello) bool { return hello != origin.Hello{PostQuantum: true} }

func (s *scene) wantUsual(hellos []origin.Hello) {
	s.Helper()
	if len(hellos) == 0 || slices.ContainsFunc(hellos, isUnusual) {
		s.Errorf("got the hellos %+v, want only the usual one", hellos)
	}
}

func testFallback(s *scene) {
	for name, how := range map[string]origin.Handshake{
		"RSA, AES-128-GCM":     withSuites(rsaSuite),
		"RSA, AES-256-GCM":     withSuites(tls.TLS_RSA_WITH_AES_256_GCM_SHA384),
		"RSA, AES-128-CBC":     withSuites(tls.TLS_RSA_WITH_AES_128_CBC_SHA),
		"RSA, AES-256-CBC":     withSuites(tls.TLS_RSA_WITH_AES_256_CBC_SHA),
		"RSA or close":         rsaOnly(origin.Close, 0),
		"RSA or reset":         rsaOnly(origin.Reset, 0),
		"small or alert":       {Large: origin.Alert},
		"small or close":       {Large: origin.Close},
		"small or reset":       {Large: origin.Reset},
		"small or silence":     {Large: origin.Silence},
		"small, TLS 1.2":       {Large: origin.Reset, Version: tls.VersionTLS12},
		"RSA, small or reset":  rsaOnly(origin.Alert, origin.Reset),
		"RSA, small or silent": rsaOnly(origin.Close, origin.Silence),
	} {
		s.eachWay(name, func(s *scene) {
			site := s.start(how, s.leaf(s.root))

			s.wantFetched(&site.Farm)

			// The last hello is the page's. It follows at once on the one that
			// worked for robots.txt, so the fallback was remembered.
			hellos := site.Hellos()
			if n := len(hellos); n < 3 || isUnusual(hellos[0]) || hellos[n-1] != hellos[n-2] ||
				slices.ContainsFunc(hellos[1:], func(h origin.Hello) bool { return !isUnusual(h) }) {
				s.Fatalf("got the hellos %+v, want the usual one once, and then the fallback", hellos)
			}
			if how.Large != 0 && hellos[1].PostQuantum {
				s.Errorf("got the hellos %+v, want a small one second", hellos)
			}
		})
	}
}

func testFallbackIsPerOrigin(s *scene) {
	old, modern := s.start(rsaOnly(origin.Alert, origin.Reset), s.leaf(s.root)), s.start(withSuites(rsaSuite, usualSuite), s.leaf(s.root))
	c := newClient(s.T, s.config)
	c.get(withHost(old.URLs[0], name("a"))).want(core.OK)
	before := len(old.Hellos())

	c.get(withHost(modern.URLs[0], name("a"))).want(core.OK)
	c.get(withHost(old.URLs[0], name("b"))).want(core.OK)

	s.wantUsual(modern.Hellos())
	s.wantUsual(old.Hellos()[before:][:1])
}

func testNoNeedlessFallback(s *scene) {
	for name, how := range map[string]origin.Handshake{"modern": {}, "both exchanges": withSuites(rsaSuite, usualSuite)} {
		s.eachWay(name, func(s *scene) {
			site := s.start(how, s.leaf(s.root))
			s.wantFetched(&site.Farm)
			s.wantUsual(site.Hellos())
		})
	}
}

func testObsoleteServer(s *scene) {
	suites := []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	for name, how := range map[string]origin.Handshake{
		"TLS 1.0": {Version: tls.VersionTLS10, Suites: suites},
		"TLS 1.1": {Version: tls.VersionTLS11, Suites: suites},
		"RC4":     withSuites(tls.TLS_RSA_WITH_RC4_128_SHA),
	} {
		s.eachWay(name, func(s *scene) {
			site := s.start(how, s.leaf(s.root))
			s.wantRefused(&site.Farm)
			if hellos := site.Hellos(); slices.ContainsFunc(hellos, func(h origin.Hello) bool { return h.Obsolete }) {
				s.Errorf("got the hellos %+v, want none below TLS 1.2", hellos)
			}
		})
	}
}

func testBadCertificate(s *scene) {
	for name, issue := range map[string]func(*scene) chain{
		"untrusted":  func(s *scene) chain { return s.leaf(origin.NewRoot(s.T)) },
		"expired":    func(s *scene) chain { return s.leaf(s.root, origin.Expired) },
		"wrong name": func(s *scene) chain { return s.leaf(s.root, origin.WrongName) },
	} {
		s.eachWay(name+" brings no fallback", func(s *scene) {
			site := s.start(origin.Handshake{}, issue(s))
			s.wantRefused(&site.Farm)
			s.wantUsual(site.Hellos())
		})
		s.eachWay(name+" with RSA", func(s *scene) {
			s.wantRefused(&s.start(withSuites(rsaSuite), issue(s)).Farm)
		})
		s.eachWay(name+" with a small hello", func(s *scene) {
			s.wantRefused(&s.start(origin.Handshake{Large: origin.Reset}, issue(s)).Farm)
		})
	}
}

func testRenegotiation(s *scene) {
	for name, when := range map[string]origin.Renegotiation{
		"never":             {},
		"before the answer": {BeforeAnswer: 1},
		"twice":             {BeforeAnswer: 2},
		"inside the body":   {InsideBody: 1},
	} {
		s.eachWay(name, func(s *scene) {
			s.http2 = false // which forbids renegotiation
			site := origin.StartRenegotiating(s.T, when, s.leaf(s.root), routes{})

			s.wantFetched(site)

			if log := site.Requests(); len(log) == 2 && log[0].Client != log[1].Client {
				s.Error("the connection was not used again")
			}
		})
	}
	s.run("with a missing issuer", func(s *scene) {
		s.wantFetched(origin.StartRenegotiating(s.T, origin.Renegotiation{BeforeAnswer: 1}, s.under(s.root.Intermediate()), routes{}))
	})
}

// Only a main package can allow negative serials, so this needs the binary.
func testNegativeSerial(s *scene) {
	odd := s.root.Intermediate(origin.NegativeSerial)
	front := origin.Start(s.T, 1, routes{}).URLs[0]
	var sites []*origin.Farm
	var good []string
	for _, sent := range []chain{s.leaf(s.root, origin.NegativeSerial), append(s.leaf(odd), odd), s.under(odd)} {
		for _, s.http2 = range []bool{false, true} {
			site := s.start(origin.Handshake{}, sent)
			sites, good = append(sites, &site.Farm), append(good, site.URLs[0]+"/a", via(front, site.URLs[0]+"/b"))
		}
	}
	untrusted := s.start(origin.Handshake{}, s.leaf(origin.NewRoot(s.T), origin.NegativeSerial))
	proxy := s.startProxy(append(sites, &untrusted.Farm)...)

	for _, flags := range [][]string{nil, {"--proxy", proxy.URLs[0]}} {
		user := harness.New(s.T)
		flags = append(flags, "--retries", "0", "--dns", noNames(s.T).Addr, "--ca-file", user.WriteFile("ca.pem", s.root.PEM()))

		results := download(user, append(good, untrusted.URLs[0]), flags...)

		wantOutcome(s.T, results, "ok", good...)
		wantOutcome(s.T, results, "tls_error", untrusted.URLs[0])
	}
}
