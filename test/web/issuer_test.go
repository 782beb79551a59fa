package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/test/origin"
)

// The parts of TestOddTLS in which a server leaves out an intermediate, and the
// AIA field of a certificate says where to get it.

// issuerRequests is what was asked of the issuers' server, or of the proxy in its place.
func (s *scene) issuerRequests() origin.Log {
	s.Helper()
	if !s.proxied {
		return s.issuers.Requests()
	}
	wantPaths(s.T, s.issuers.Requests())
	wantHeader(s.T, s.proxy.Requests(), "Proxy-Authorization", basic(proxyLogin))
	isTunnel := func(r origin.Request) bool { return !strings.HasPrefix(r.Path, "http://") }
	return slices.DeleteFunc(s.proxy.Requests(), isTunnel)
}

func testMissingIssuer(s *scene) {
	// Each gives the AIA URLs of a leaf that ca has issued.
	for name, urls := range map[string]func(s *scene, ca *origin.Certificate) []string{
		"DER":    func(s *scene, ca *origin.Certificate) []string { return []string{s.publish(der(ca))} },
		"PEM":    func(s *scene, ca *origin.Certificate) []string { return []string{s.publish(text(ca.PEM()))} },
		"PKCS#7": func(s *scene, ca *origin.Certificate) []string { return []string{s.publish(text(ca.PKCS7()))} },
		"second in PKCS#7": func(s *scene, ca *origin.Certificate) []string {
			return []string{s.publish(text(s.root.PKCS7(ca)))}
		},
		"redirect": func(s *scene, ca *origin.Certificate) []string {
			return []string{s.publish(redirect(s.publish(der(ca))))}
		},
		"first URL refuses": func(s *scene, ca *origin.Certificate) []string {
			return []string{refusing(s.T, otherHost) + "/gone", s.publish(der(ca))}
		},
		"first URL is 404": func(s *scene, ca *origin.Certificate) []string {
			return []string{s.publish(http.NotFoundHandler()), s.publish(der(ca))}
		},
		"first URL is LDAP": func(s *scene, ca *origin.Certificate) []string {
			return []string{"ldap://" + hostPort(refusing(s.T, otherHost)) + "/cn=ca", s.publish(der(ca))}
		},
	} {
		s.eachWay(name, func(s *scene) {
			ca := s.root.Intermediate()
			s.wantMended(origin.Handshake{}, s.leaf(ca, origin.IssuerAt(urls(s, ca)...)))
		})
	}
	for name, sent := range map[string]func(s *scene, ca *origin.Certificate) chain{
		"two missing":   func(s *scene, ca *origin.Certificate) chain { return s.under(ca) },
		"upper missing": func(s *scene, ca *origin.Certificate) chain { return append(s.leaf(ca), ca) },
	} {
		s.eachWay(name, func(s *scene) {
			upper := s.root.Intermediate()
			s.wantMended(origin.Handshake{}, sent(s, upper.Intermediate(origin.IssuerAt(s.publish(der(upper))))))
		})
	}
	s.eachWay("after a fallback", func(s *scene) {
		s.wantMended(rsaOnly(origin.Alert, origin.Reset), s.under(s.root.Intermediate()))
	})
}

// wantMended requires the page, and no secret of the user's in the requests for issuers.
func (s *scene) wantMended(how origin.Handshake, sent chain) {
	s.Helper()
	site := s.start(how, sent)
	s.wantFetched(&site.Farm)
	wantHeader(s.T, s.issuerRequests(), "Authorization", "")
	wantNoSecret(s.T, "the requests for issuers", fmt.Sprint(s.issuerRequests()))
	if how.Suites == nil {
		s.wantUsual(site.Hellos())
	}
}

func testBadIssuer(s *scene) {
	serving := func(handler http.Handler) func(*scene) chain {
		return func(s *scene) chain { return s.leaf(s.root.Intermediate(), origin.IssuerAt(s.publish(handler))) }
	}
	for name, issue := range map[string]func(*scene) chain{
		"junk":          serving(text("no certificate")),
		"empty":         serving(text("")),
		"endless":       serving(endless(http.StatusOK, "", "0123456789")),
		"redirect loop": serving(redirect("?again")),

		"untrusted root": func(s *scene) chain { return s.under(origin.NewRoot(s.T)) },
		"untrusted root above": func(s *scene) chain {
			root := origin.NewRoot(s.T)
			return s.under(root.Intermediate(origin.IssuerAt(s.publish(der(root)))))
		},
		"untrusted root in PKCS#7": func(s *scene) chain {
			root := origin.NewRoot(s.T)
			ca := root.Intermediate()
			return s.leaf(ca, origin.IssuerAt(s.publish(text(ca.PKCS7(root, s.root)))))
		},
		"another's issuer": func(s *scene) chain {
			return s.leaf(origin.NewRoot(s.T), origin.IssuerAt(s.publish(der(s.root.Intermediate()))))
		},
		"expired issuer": func(s *scene) chain { return s.under(s.root.Intermediate(origin.Expired)) },
		"no authority":   func(s *scene) chain { return s.under(s.root.Leaf(s.key)) },
		"loop": func(s *scene) chain {
			first := origin.NewRoot(s.T)
			second := first.Intermediate(origin.IssuerAt(s.issuers.URLs[0] + "/first"))
			s.files["/first"] = der(second.Sign(first, origin.IssuerAt(s.publish(der(second)))))
			return s.leaf(first, origin.IssuerAt(s.issuers.URLs[0]+"/first"))
		},
	} {
		s.eachWay(name, func(s *scene) {
			site := s.start(origin.Handshake{}, issue(s))
			s.wantRefused(&site.Farm)
			s.wantUsual(site.Hellos())
			if asked := len(s.issuerRequests()); asked == 0 || asked > 50 {
				s.Errorf("%d requests for issuers, want a few", asked)
			}
		})
	}
	for name, trait := range map[string]origin.Trait{"expired leaf": origin.Expired, "wrong name": origin.WrongName} {
		s.eachWay(name, func(s *scene) {
			s.wantRefused(&s.start(origin.Handshake{}, s.under(s.root.Intermediate(), trait)).Farm)
		})
	}
}

func testGuardedIssuer(s *scene) {
	for how, leadTo := range map[string]func(s *scene, base string) string{
		"by address":  func(_ *scene, base string) string { return base + "/inner" },
		"by name":     func(_ *scene, base string) string { return withHost(base, name("inner")) + "/inner" },
		"by redirect": func(s *scene, base string) string { return s.publish(redirect(base + "/inner")) },
	} {
		s.eachWay(how, func(s *scene) {
			s.config.Resolver = origin.StartDNS(s.T, func(host string) origin.Answer {
				if host == name("inner") {
					return origin.Answer{IPv4: []string{thirdHost}}
				}
				return origin.Answer{IPv4: []string{firstHost}}
			}).Resolver()
			// The right certificate is there, so a request, by a proxy too, would mend the chain.
			ca := s.root.Intermediate()
			s.files["/inner"] = der(ca)
			inner := origin.StartOn(s.T, thirdHost, der(ca))

			s.wantRefused(&s.start(origin.Handshake{}, s.leaf(ca, origin.IssuerAt(leadTo(s, inner.URLs[0])))).Farm)

			wantPaths(s.T, inner.Requests())
		})
	}
}

func testIssuerIsFetchedOnce(s *scene) {
	ca := s.root.Intermediate()
	published := origin.IssuerAt(s.publish(der(ca)))
	c := newClient(s.T, s.config)
	for range 2 { // at first while the issuer is on its way, then when it is known
		var urls []string
		for i := range 4 {
			site := s.start(origin.Handshake{}, s.leaf(ca, published))
			urls = append(urls, origin.List(withHost(site.URLs[0], name(fmt.Sprint("host", i))), 2)...)
		}
		for _, got := range c.getAll(urls) {
			got.want(core.OK)
		}
	}
	wantPaths(s.T, s.issuers.Requests(), "/0")
}

func testIssuerIsNeverARoot(s *scene) {
	stranger, c := origin.NewRoot(s.T), newClient(s.T, s.config)
	for _, sent := range []chain{s.under(stranger), s.under(stranger), s.leaf(stranger), append(s.leaf(stranger), stranger)} {
		site := s.start(origin.Handshake{}, sent)
		c.get(site.URLs[0]).want(core.TLSError)
		wantPaths(s.T, site.Requests())
	}
}

func testNoNeedlessIssuer(s *scene) {
	s.eachWay("whole chain", func(s *scene) {
		ca := s.root.Intermediate()
		s.wantFetched(&s.start(origin.Handshake{}, append(s.under(ca), ca)).Farm)
		wantPaths(s.T, s.issuerRequests())
	})
	s.eachWay("insecure", func(s *scene) {
		s.config.Insecure = true
		s.wantFetched(&s.start(origin.Handshake{}, s.under(s.root.Intermediate())).Farm)
		wantPaths(s.T, s.issuerRequests())
	})
}
