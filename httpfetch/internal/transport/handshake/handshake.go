// Package handshake says how TLS is spoken with a server, and what to try next when a
// handshake has failed. Nothing that it tries weakens the check of the certificate.
package handshake

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
)

// Style is a way to shake hands. The zero Style is the usual one, and is tried first.
type Style struct {
	hello hello
	// lacksIssuers is set for a server that leaves intermediates out of its chain.
	lacksIssuers bool
}

type hello uint8

const (
	usualHello hello = iota
	// smallHello fits in one packet, as it lacks the post-quantum key share.
	smallHello
	// oldHello also offers RSA key exchange, which has no forward secrecy.
	oldHello
)

// Policy is safe for concurrent use.
type Policy struct {
	roots    *x509.CertPool
	insecure bool
	issuers  *issuers
}

// NewPolicy trusts the roots, or the system's if they are nil, or anyone if insecure is set.
func NewPolicy(roots *x509.CertPool, insecure bool, download Download) *Policy {
	return &Policy{roots: roots, insecure: insecure, issuers: newIssuers(download)}
}

// Config returns a new configuration for a handshake with the host.
func (p *Policy) Config(host string, style Style) *tls.Config {
	config := &tls.Config{
		ServerName: host, RootCAs: p.roots, InsecureSkipVerify: p.insecure, MinVersion: tls.VersionTLS12,
		// crypto/tls holds the server to its first certificate.
		Renegotiation: tls.RenegotiateFreelyAsClient,
	}
	if style.hello != usualHello {
		config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
	}
	if style.hello == oldHello {
		config.CipherSuites = []uint16{
			tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
			tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
		}
		for _, suite := range tls.CipherSuites() { // crypto/tls prefers these, whatever the order
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	if !p.insecure && (style.lacksIssuers || hasLeadingHyphen(host)) {
		// crypto/tls takes no further intermediates and no such name, so its check is made here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return p.verify(host, state.PeerCertificates, p.issuers.known)
		}
	}
	return config
}

// Next returns the style to try after a handshake in this one has failed with cause, and
// false if there is none. It may download certificates. An error is a fault of this machine.
func (p *Policy) Next(ctx context.Context, host string, failed Style, cause error) (next Style, ok bool, err error) {
	next = failed
	if refusal, isRefusal := errors.AsType[*tls.CertificateVerificationError](cause); isRefusal {
		next.lacksIssuers = true
		ok = lacksIssuer(refusal) && p.verify(host, refusal.UnverifiedCertificates, func(url string) (found []*x509.Certificate) {
			if err == nil {
				found, err = p.issuers.fetch(ctx, url)
			}
			return found
		}) == nil
		return next, ok, err
	}

	next.hello++
	if _, notTLS := errors.AsType[tls.RecordHeaderError](cause); notTLS {
		return next, false, nil
	}
	if netErr, isNetErr := errors.AsType[net.Error](cause); isNetErr && netErr.Timeout() {
		// A server that only lacks a cipher says so.
		return next, next.hello == smallHello, nil
	}
	return next, next.hello <= oldHello, nil
}
