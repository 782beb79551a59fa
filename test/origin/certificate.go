package origin

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"net"
	"testing"
	"time"
)

// Certificate is a certificate with its key. Its methods issue others.
type Certificate struct {
	DER []byte

	tb       testing.TB
	template x509.Certificate
	key      crypto.Signer
}

// Trait changes a certificate before it is signed.
type Trait func(*x509.Certificate)

// IssuerAt names the URLs of the issuer's certificate in the AIA field.
func IssuerAt(urls ...string) Trait {
	return func(c *x509.Certificate) { c.IssuingCertificateURL = urls }
}

// Expired is the [Trait] of a certificate that ended a minute ago.
func Expired(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }

// WrongName is the [Trait] of a certificate for another host.
func WrongName(c *x509.Certificate) { c.DNSNames, c.IPAddresses = []string{"elsewhere.test"}, nil }

// NegativeSerial is the [Trait] of a certificate with the serial number -5.
func NegativeSerial(c *x509.Certificate) { c.SerialNumber = big.NewInt(-5) }

// NewRoot returns an authority that has signed itself.
func NewRoot(tb testing.TB) *Certificate {
	root := newAuthority(tb)
	return root.Sign(root)
}

// Intermediate issues an authority.
func (c *Certificate) Intermediate(traits ...Trait) *Certificate {
	return c.Sign(newAuthority(c.tb), traits...)
}

// Leaf issues a certificate for a farm's first host and the names in [Domain].
func (c *Certificate) Leaf(key crypto.Signer, traits ...Trait) *Certificate {
	template := newTemplate()
	template.DNSNames, template.IPAddresses = []string{"*." + Domain}, []net.IP{address(0)}
	return c.Sign(&Certificate{tb: c.tb, template: template, key: key}, traits...)
}

// Sign issues a certificate with the name and key of subject.
func (c *Certificate) Sign(subject *Certificate, traits ...Trait) *Certificate {
	issued := *subject
	for _, trait := range traits {
		trait(&issued.template)
	}
	var err error
	if issued.DER, err = c.encode(issued.template, issued.key.Public()); err != nil {
		c.tb.Fatal(err)
	}
	return &issued
}

func newTemplate() x509.Certificate {
	return x509.Certificate{
		Subject:               pkix.Name{CommonName: rand.Text()},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		BasicConstraintsValid: true,
	}
}

func newAuthority(tb testing.TB) *Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		tb.Fatal(err)
	}
	template := newTemplate()
	template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
	return &Certificate{tb: tb, template: template, key: key}
}

func (c *Certificate) encode(template x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	serial := template.SerialNumber
	if serial == nil || serial.Sign() >= 0 {
		return x509.CreateCertificate(rand.Reader, &template, &c.template, key, c.key)
	}
	// crypto/x509 writes no negative serial, so one byte is patched and signed again.
	template.SerialNumber = big.NewInt(1)
	der, err := c.encode(template, key)
	if err != nil {
		return nil, err
	}
	var parts struct {
		Signed, Algorithm asn1.RawValue
		Signature         asn1.BitString
	}
	if _, err := asn1.Unmarshal(der, &parts); err != nil {
		return nil, err
	}
	parts.Signed.FullBytes = bytes.Replace(parts.Signed.FullBytes,
		[]byte{asn1.TagInteger, 1, 1}, []byte{asn1.TagInteger, 1, byte(serial.Int64())}, 1)
	signature, err := crypto.SignMessage(c.key, rand.Reader, parts.Signed.FullBytes, crypto.SHA256)
	if err != nil {
		return nil, err
	}
	parts.Signature = asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}
	return asn1.Marshal(parts)
}

// PEM is the certificate as text.
func (c *Certificate) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.DER}))
}

// PKCS7 is a .p7c file of this certificate and others: signed data without
// content or signers (RFC 5652, 5.1).
func (c *Certificate) PKCS7(others ...*Certificate) string {
	var file struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version      int
			Digests      []asn1.RawValue `asn1:"set"`
			Content      struct{ Type asn1.ObjectIdentifier }
			Certificates []asn1.RawValue `asn1:"tag:0"`
			Signers      []asn1.RawValue `asn1:"set"`
		} `asn1:"explicit,tag:0"`
	}
	file.Type = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}
	file.Signed.Version = 1
	file.Signed.Content.Type = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	for _, certificate := range append([]*Certificate{c}, others...) {
		file.Signed.Certificates = append(file.Signed.Certificates, asn1.RawValue{FullBytes: certificate.DER})
	}
	der, err := asn1.Marshal(file)
	if err != nil {
		c.tb.Fatal(err)
	}
	return string(der)
}
