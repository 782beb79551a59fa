package origin

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// largeHello lies between the sizes of a hello with and without a post-quantum key share.
const largeHello = 1200

// Refusal is what a server does with a hello that it cannot take.
type Refusal int

// The zero Refusal is none.
const (
	Alert Refusal = iota + 1
	Close
	Reset
	Silence
)

// Handshake is how a server shakes hands. The zero Handshake is a modern server's.
type Handshake struct {
	// Version, if set, is the only one that the server speaks.
	Version uint16
	// Suites, if set, are its only cipher suites below TLS 1.3.
	Suites []uint16
	// NoSuite answers a hello that has none of Suites, in place of the usual alert.
	NoSuite Refusal
	// Large answers a hello of over 1,200 bytes.
	Large Refusal
	// HTTP2 is offered beside HTTP/1.1.
	HTTP2 bool
}

// Hello is what a client offered.
type Hello struct {
	PostQuantum, RSAExchange bool
	// Obsolete is a version below TLS 1.2.
	Obsolete bool
}

// HandshakeFarm is a [Farm] of one host that also logs hellos.
type HandshakeFarm struct {
	Farm
	hellos []Hello
}

// StartHandshake serves one host over TLS. It sends the chain as given, leaf first.
func StartHandshake(tb testing.TB, how Handshake, chain []*Certificate, handler http.Handler) *HandshakeFarm {
	tb.Helper()
	farm := &HandshakeFarm{}
	certificate := tls.Certificate{PrivateKey: chain[0].key}
	for _, c := range chain {
		certificate.Certificate = append(certificate.Certificate, c.DER)
	}
	config := &tls.Config{
		Certificates: []tls.Certificate{certificate},
		MinVersion:   how.Version, MaxVersion: how.Version, CipherSuites: how.Suites,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			farm.recordHello(hello)
			return nil, how.judge(hello)
		},
	}
	if how.HTTP2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	// Not by StartTLS, which would parse the leaf.
	farm.serve(tb, 1, handler, func(server *httptest.Server) {
		server.Listener = tls.NewListener(meteredListener{server.Listener}, config)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.Start()
		server.URL = "https://" + server.Listener.Addr().String()
	})
	return farm
}

func (h Handshake) judge(hello *tls.ClientHelloInfo) error {
	conn := hello.Conn.(*meteredConn)
	if h.Large != 0 && conn.received > largeHello {
		return h.Large.play(conn.TCPConn)
	}
	offered := func(suite uint16) bool { return slices.Contains(hello.CipherSuites, suite) }
	if h.NoSuite != 0 && !slices.ContainsFunc(h.Suites, offered) {
		return h.NoSuite.play(conn.TCPConn)
	}
	return nil
}

func (r Refusal) play(conn *net.TCPConn) error {
	switch r {
	case Alert:
		const fatal, handshakeFailure = 2, 40
		_, _ = conn.Write(record(alertRecord, []byte{fatal, handshakeFailure}))
	case Reset:
		_ = conn.SetLinger(0)
	case Silence:
		_, _ = io.Copy(io.Discard, conn)
	}
	_ = conn.Close()
	return errors.New("the hello is refused")
}

func (f *HandshakeFarm) recordHello(hello *tls.ClientHelloInfo) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hellos = append(f.hellos, Hello{
		PostQuantum: slices.Contains(hello.SupportedCurves, tls.X25519MLKEM768),
		RSAExchange: slices.ContainsFunc(hello.CipherSuites, func(suite uint16) bool {
			return strings.HasPrefix(tls.CipherSuiteName(suite), "TLS_RSA_")
		}),
		Obsolete: slices.ContainsFunc(hello.SupportedVersions, func(v uint16) bool { return v < tls.VersionTLS12 }),
	})
}

// Hellos returns the hellos so far.
func (f *HandshakeFarm) Hellos() []Hello {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.hellos)
}

type meteredListener struct{ net.Listener }

func (l meteredListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &meteredConn{TCPConn: conn.(*net.TCPConn)}, nil
}

// meteredConn gives the size of a hello, which crypto/tls does not tell.
type meteredConn struct {
	*net.TCPConn
	received int
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.received += n
	return n, err
}
