package origin

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"testing"
)

// Tunnel is a proxy's handler of CONNECT. Whatever host is asked for, it
// connects to address, so that it leads nowhere but to the test's own site.
func Tunnel(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		(&link{client: client}).relay(address)
	}
}

// Raw answers with exactly these bytes, and closes the connection. It needs HTTP/1.1.
func Raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer client.Close()
		_, _ = io.WriteString(client, answer)
	}
}

// StartLenient serves one host that takes any request target, even those that
// net/http refuses, logs it as it came, and answers with an empty page.
func StartLenient(tb testing.TB) *Farm {
	tb.Helper()
	host := address(0).String()
	listener := listen(tb, host)
	tb.Cleanup(func() { _ = listener.Close() })
	farm := &Farm{URLs: []string{"http://" + listener.Addr().String()}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go farm.answerAny(host, conn)
		}
	}()
	return farm
}

func (f *Farm) answerAny(host string, conn net.Conn) {
	defer conn.Close()
	reader := textproto.NewReader(bufio.NewReader(conn))
	line, _ := reader.ReadLine()
	header, err := reader.ReadMIMEHeader()
	words := strings.Fields(line)
	if err != nil || len(words) != 3 {
		return
	}
	f.record(Request{
		Host: host, Path: words[1], URL: "http://" + header.Get("Host") + words[1],
		Proto: words[2], Header: http.Header(header), Client: conn.RemoteAddr().String(),
	})
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
}
