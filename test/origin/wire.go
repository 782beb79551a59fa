package origin

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"testing"
)

// StartSocket gives each connection to a loopback address to serve, and closes it
// afterwards. It returns the address and the port.
func StartSocket(tb testing.TB, host string, serve func(net.Conn)) string {
	tb.Helper()
	listener := listen(tb, host)
	tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				defer context.AfterFunc(tb.Context(), func() { _ = conn.Close() })()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// Script writes the answer to a request byte for byte. The connection stays open unless it closes it.
type Script func(conn net.Conn, target string)

// StartWire serves one host by a script, over TLS if secure is set. It takes any request
// target, even those that net/http refuses, and logs it as it came.
func StartWire(tb testing.TB, secure bool, script Script) *Farm {
	tb.Helper()
	farm, scheme := &Farm{}, "http://"
	var config tls.Config
	if secure {
		scheme, config.Certificates = "https://", []tls.Certificate{farm.certify(tb, 1)}
	}
	host := address(0).String()
	farm.URLs = []string{scheme + StartSocket(tb, host, func(conn net.Conn) {
		if secure {
			conn = tls.Server(conn, &config)
		}
		for reader := textproto.NewReader(bufio.NewReader(conn)); ; {
			line, _ := reader.ReadLine()
			header, err := reader.ReadMIMEHeader()
			words := strings.Fields(line)
			if err != nil || len(words) != 3 {
				return
			}
			farm.record(Request{
				Host: host, Path: words[1], URL: scheme + header.Get("Host") + words[1],
				Proto: words[2], Header: http.Header(header), Client: conn.RemoteAddr().String(),
			})
			script(conn, words[1])
		}
	})}
	return farm
}

// StartLenient is [StartWire] with an empty page for every target.
func StartLenient(tb testing.TB) *Farm {
	tb.Helper()
	return StartWire(tb, false, func(conn net.Conn, _ string) {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
	})
}
