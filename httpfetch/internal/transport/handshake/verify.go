package handshake

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"
)

// maxIssuerURLs bounds the places that are looked in for one chain.
const maxIssuerURLs = 5

// verify checks a server's chain as crypto/tls does. While an issuer is missing, it adds
// those that issuersAt finds at the certificates' own URLs (RFC 5280, section 4.2.2.1).
// They count as intermediates only, and so must lead to one of the roots.
func (p *Policy) verify(host string, chain []*x509.Certificate, issuersAt func(url string) []*x509.Certificate) error {
	options := x509.VerifyOptions{DNSName: certifiedName(host, chain[0]), Roots: p.roots, Intermediates: x509.NewCertPool()}
	var urls []string
	for added, asked := chain, 0; ; asked++ {
		for _, certificate := range added {
			options.Intermediates.AddCert(certificate)
			urls = appendIssuerURLs(urls, certificate, slices.Concat(chain, added))
		}
		_, err := chain[0].Verify(options)
		switch {
		case err == nil:
			return nil
		case !lacksIssuer(err) || asked == len(urls):
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		added = issuersAt(urls[asked])
	}
}

// appendIssuerURLs adds those of a certificate, unless its issuer is at hand.
func appendIssuerURLs(urls []string, certificate *x509.Certificate, atHand []*x509.Certificate) []string {
	if slices.ContainsFunc(atHand, func(other *x509.Certificate) bool {
		return slices.Equal(other.RawSubject, certificate.RawIssuer) &&
			(len(certificate.AuthorityKeyId) == 0 || slices.Equal(other.SubjectKeyId, certificate.AuthorityKeyId))
	}) {
		return urls
	}
	for _, url := range certificate.IssuingCertificateURL {
		if len(urls) < maxIssuerURLs && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	return urls
}

// certifiedName is the name to look for in a leaf. crypto/x509 matches no wildcard to a
// host with a label that begins with a hyphen, as blog farms hand out.
func certifiedName(host string, leaf *x509.Certificate) string {
	if _, parent, _ := strings.Cut(host, "."); hasLeadingHyphen(host) && parent != "" && slices.Contains(leaf.DNSNames, "*."+parent) {
		return "*." + parent
	}
	return host
}

func hasLeadingHyphen(host string) bool { return strings.Contains("."+host, ".-") }

func lacksIssuer(err error) bool {
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	return unknown
}
