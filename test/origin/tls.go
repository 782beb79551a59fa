package origin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// StartTLS is [Start] with HTTP/2 and HTTP/1.1 over TLS, under a new certificate
// that is written to [Farm.CAFile]. It is also good for the names in [Domain].
func StartTLS(tb testing.TB, hosts int, handler http.Handler) *Farm {
	tb.Helper()
	return startTLS(tb, hosts, handler, nil)
}

// StartBrokenHTTP2 is [StartTLS] for one host that serves HTTP/1.1 well, and
// gives each connection that chose HTTP/2 to broken.
func StartBrokenHTTP2(tb testing.TB, handler http.Handler, broken func(net.Conn)) *Farm {
	tb.Helper()
	return startTLS(tb, 1, handler, protocols{
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { broken(conn) },
	})
}

type protocols = map[string]func(*http.Server, *tls.Conn, http.Handler)

func startTLS(tb testing.TB, hosts int, handler http.Handler, own protocols) *Farm {
	tb.Helper()
	farm := &Farm{}
	certificate := farm.certify(tb, hosts)
	farm.serve(tb, hosts, handler, func(server *httptest.Server) {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
		server.Config.TLSNextProto = own
		server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests fail handshakes on purpose
		server.StartTLS()
	})
	return farm
}

// certify makes a certificate for that many hosts, and writes it to CAFile.
func (f *Farm) certify(tb testing.TB, hosts int) tls.Certificate {
	tb.Helper()
	certificate, err := selfSigned(hosts)
	if err != nil {
		tb.Fatal(err)
	}
	f.CAFile = filepath.Join(tb.TempDir(), "ca.pem")
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	if err := os.WriteFile(f.CAFile, text, 0o600); err != nil {
		tb.Fatal(err)
	}
	return certificate
}

func selfSigned(hosts int) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test origins"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		DNSNames:              []string{"*." + Domain},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	for i := range hosts {
		template.IPAddresses = append(template.IPAddresses, address(i))
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
