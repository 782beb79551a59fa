package handshake

import (
	"context"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"sync"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

const (
	maxIssuerFiles = 512
	// issuerLifetime is how long a file is kept, and noIssuerLifetime that there is none.
	issuerLifetime, noIssuerLifetime = 24 * time.Hour, time.Minute
)

// Download returns the small file at a URL that a certificate names, or nil if it cannot
// be had. An error is a fault of this machine, or the end of the context.
type Download func(ctx context.Context, url string) ([]byte, error)

// issuers downloads each file of certificates once, however many servers lack it.
type issuers struct {
	download Download

	mu    sync.Mutex
	files *lru.Cache[*issuerFile]
}

// issuerFile is read-only once done is closed.
type issuerFile struct {
	done         chan struct{}
	certificates []*x509.Certificate
	// expires is zero if the download says nothing of the file.
	expires time.Time
}

func newIssuers(download Download) *issuers {
	return &issuers{download: download, files: lru.New[*issuerFile](maxIssuerFiles, nil)}
}

// known never waits, so that it can be called within a handshake.
func (s *issuers) known(url string) []*x509.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file, found := s.files.Get(url); found && wait.IsClosed(file.done) {
		return file.certificates
	}
	return nil
}

func (s *issuers) fetch(ctx context.Context, url string) ([]*x509.Certificate, error) {
	for {
		file, ours := s.claim(url)
		if ours {
			err := s.fill(ctx, file, url)
			return file.certificates, err
		}
		if err := wait.Closed(ctx, file.done); err != nil {
			return nil, err
		}
		if !file.expires.IsZero() {
			return file.certificates, nil
		}
	}
}

// claim returns the file of a URL, and whether the caller has to fill it.
func (s *issuers) claim(url string) (file *issuerFile, ours bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file, found := s.files.Get(url); found && (!wait.IsClosed(file.done) || time.Now().Before(file.expires)) {
		return file, false
	}
	file = &issuerFile{done: make(chan struct{})}
	s.files.Add(url, file)
	return file, true
}

func (s *issuers) fill(ctx context.Context, file *issuerFile, url string) error {
	defer close(file.done)
	data, err := s.download(ctx, url)
	if err != nil {
		return err
	}
	lifetime := issuerLifetime
	if file.certificates = parseCertificates(data); len(file.certificates) == 0 {
		lifetime = noIssuerLifetime
	}
	file.expires = time.Now().Add(lifetime)
	return nil
}

// parseCertificates reads DER or a PKCS #7 bundle, as the standard has it, or either in PEM.
func parseCertificates(data []byte) (certificates []*x509.Certificate) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, parseDER(block.Bytes)...)
	}
	if certificates != nil {
		return certificates
	}
	return parseDER(data)
}

func parseDER(der []byte) []*x509.Certificate {
	// RFC 5652, sections 3 and 5.1, as far as the certificates.
	var bundle struct {
		Type    asn1.ObjectIdentifier
		Content struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &bundle); err == nil {
		der = bundle.Content.Certificates.Bytes
	}
	certificates, _ := x509.ParseCertificates(der) // junk holds none
	return certificates
}
