package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

// whole is an answer with a length, and those lines in its header.
func whole(body string, lines ...string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\n%sContent-Length: %d\r\n\r\n%s", strings.Join(append(lines, ""), "\r\n"), len(body), body)
}

func send(conn net.Conn, texts ...string) {
	for _, text := range texts {
		_, _ = io.WriteString(conn, text)
	}
}

// wire is a scripted site, and a client that retries nothing.
type wire struct {
	client
	*origin.Farm
}

// onEachWire runs a test in cleartext and over TLS. A target without a script is its own body.
func onEachWire(t *testing.T, test func(t *testing.T, start func(map[string]func(net.Conn)) wire)) {
	t.Parallel()
	for name, secure := range map[string]bool{"cleartext": false, "TLS": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(scripts map[string]func(net.Conn)) wire {
				farm := origin.StartWire(t, secure, func(conn net.Conn, target string) {
					if script, found := scripts[target]; found {
						script(conn)
					} else {
						send(conn, whole(target))
					}
				})
				config := httpfetch.Config{IgnoreRobots: true}
				if secure {
					config.RootCAs = trust(t, farm)
				}
				return wire{newClient(t, config), farm}
			})
		})
	}
}

func (w wire) wantBody(target, body string) {
	w.t.Helper()
	w.get(w.URLs[0] + target).want(core.OK).after(1).with(body)
}

// wantConnections takes the targets of each connection, with a space between them.
func (w wire) wantConnections(want ...string) {
	w.t.Helper()
	var got []string
	log := w.Requests()
	for i, request := range log {
		if i > 0 && request.Client == log[i-1].Client {
			got[len(got)-1] += " " + request.Path
		} else {
			got = append(got, request.Path)
		}
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		w.t.Errorf("the connections carried %q, want %q", got, want)
	}
}

func sending(texts ...string) func(net.Conn) { return func(conn net.Conn) { send(conn, texts...) } }

func closing(texts ...string) func(net.Conn) {
	return func(conn net.Conn) {
		send(conn, texts...)
		_ = conn.Close()
	}
}

func TestMendedHeadsAreFetchedAndEndTheirConnection(t *testing.T) {
	const ok, chunked = "HTTP/1.1 200 OK\r\n", "Transfer-Encoding: chunked\r\n"
	onEachWire(t, func(_ *testing.T, start func(map[string]func(net.Conn)) wire) {
		for _, script := range []func(net.Conn){
			sending(ok + chunked + chunked + "\r\n5\r\nhello\r\n0\r\n\r\n"),
			closing(ok + "Transfer-Encoding: identity\r\n\r\nhello"),
			sending(ok + "Content-Length: 5, 5\r\n\r\nhello"),
			sending(whole("hello", "X-A/B: c")),
			sending(whole("hello", "X: a\x01b")),
			sending(whole("hello", "X Powered By: php")),
		} {
			w := start(map[string]func(net.Conn){
				"/odd": script,
				"/go":  sending("HTTP/1.1 302 Found\r\nA/B: c\r\nLocation: /odd\r\nContent-Length: 0, 0\r\n\r\n"),
			})
			w.wantBody("/a", "/a")
			w.wantBody("/go", "hello")
			w.wantBody("/b", "/b")
			w.wantBody("/c", "/c")
			w.wantConnections("/a /go", "/odd", "/b /c")
		}
	})
}

func TestAmbiguousFramingIsABadResponse(t *testing.T) {
	onEachWire(t, func(_ *testing.T, start func(map[string]func(net.Conn)) wire) {
		for _, answer := range []string{
			"HTTP/1.1 200 OK\r\nContent-Length: 5, 6\r\n\r\nhello!",
			whole("hello", "Content-Length: 4"),
			whole("hello", "Transfer-Encoding: gzip"),
			whole("hello", strings.Repeat("X: y\r\n", 5000)+"X: y"),
			"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked, chunked\r\n\r\nb\r\n1\r\na\r\n0\r\n\r\n\r\n0\r\n\r\n",
		} {
			w := start(map[string]func(net.Conn){"/odd": sending(answer)})
			w.get(w.URLs[0] + "/odd").want(core.BadResponse)
			w.wantBody("/a", "/a")
			w.wantConnections("/odd", "/a")
		}
	})
}

func TestBytesThatCameUnaskedAreNoOnesBody(t *testing.T) {
	onEachWire(t, func(t *testing.T, start func(map[string]func(net.Conn)) wire) {
		for _, stray := range []string{whole("stray"), "\r\n", strings.Repeat("x", 20<<10)} {
			// With the answer: in the buffer, or behind one that bypasses it.
			for _, body := range []string{"first", strings.Repeat("first", 4000)} {
				w := start(map[string]func(net.Conn){"/a": sending(whole(body) + stray)})
				w.wantBody("/a", body)
				w.wantBody("/b", "/b")
				w.wantBody("/c", "/c")
				w.wantConnections("/a", "/b", "/c")
			}

			// On the idle connection.
			idle := make(chan net.Conn, 1)
			w := start(map[string]func(net.Conn){"/a": func(conn net.Conn) { send(conn, whole("first")); idle <- conn }})
			w.wantBody("/a", "first")
			send(<-idle, stray)
			w.wantBody("/b", "/b")
			w.wantBody("/c", "/c")
			if log := w.Requests(); log[len(log)-1].Client == log[0].Client {
				t.Errorf("the connection was kept after %.20q", stray)
			}
		}

		// So late that the next request is on its way.
		for _, stray := range []string{
			whole("stray"), whole(strings.Repeat("stray", 2000)), whole(gzipped("stray"), "Content-Encoding: gzip"),
			"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nstray\r\n0\r\n\r\n", "the rest of a body",
		} {
			answers := make(chan string, 2)
			answers <- stray + whole("/b")
			answers <- whole("/b")
			w := start(map[string]func(net.Conn){"/b": func(conn net.Conn) { send(conn, <-answers) }})
			w.wantBody("/a", "/a")
			w.wantBody("/b", "/b")
			w.wantBody("/c", "/c")
			w.wantConnections("/a /b", "/b", "/c")
		}
	})
}

func TestCloseBetweenRequestsCostsNoAttempt(t *testing.T) {
	const farewell = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"
	onEachWire(t, func(_ *testing.T, start func(map[string]func(net.Conn)) wire) {
		for _, end := range []func(net.Conn){closing(), closing(farewell)} {
			// Before the next request.
			idle := make(chan net.Conn, 1)
			w := start(map[string]func(net.Conn){"/a": func(conn net.Conn) { send(conn, whole("/a")); idle <- conn }})
			w.wantBody("/a", "/a")
			end(<-idle)
			w.wantBody("/b", "/b")
			w.wantBody("/c", "/c")
			w.wantConnections("/a", "/b /c")

			// As it arrives.
			scripts := make(chan func(net.Conn), 2)
			scripts <- end
			scripts <- sending(whole("/b"))
			w = start(map[string]func(net.Conn){"/b": func(conn net.Conn) { (<-scripts)(conn) }})
			w.wantBody("/a", "/a")
			w.wantBody("/b", "/b")
			w.wantBody("/c", "/c")
			w.wantConnections("/a /b", "/b /c")
		}

		// Only once, and only if no byte came.
		w := start(map[string]func(net.Conn){"/never": closing(), "/half": closing("HTTP/1.1 200 OK\r\n")})
		for _, target := range []string{"/never", "/half"} {
			w.wantBody("/a", "/a")
			w.get(w.URLs[0] + target).want(core.ConnectError)
		}
		w.wantConnections("/a /never", "/never", "/a /half")
	})
}

func TestUnreadBodyEndsItsConnection(t *testing.T) {
	onEachWire(t, func(_ *testing.T, start func(map[string]func(net.Conn)) wire) {
		w := start(map[string]func(net.Conn){
			"/large": sending(fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n", len(whole("inner")))),
			"/none":  sending("HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n"),
		})
		w.maxBody = 10
		w.get(w.URLs[0] + "/large").want(core.TooLarge)
		w.wantBody("/none", "")
		w.wantBody("/a", "/a")
		w.wantConnections("/large", "/none", "/a")
	})
}

func TestOurOwnCloseEndsNoBody(t *testing.T) {
	t.Parallel()
	site := origin.StartWire(t, true, func(conn net.Conn, _ string) {
		send(conn, "HTTP/1.1 200 OK\r\n\r\npart")
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	})
	// The two closes race, so it takes many.
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, RootCAs: trust(t, site), IdleTimeout: 200 * time.Millisecond})
	for _, a := range c.getAll(site.List(200)) {
		if a.Outcome == core.OK {
			t.Fatalf("got %+v with %q", a.Result, a.Body)
		}
	}
}

func TestEachLineOfAJSONLogIsJSON(t *testing.T) {
	t.Parallel()
	site := origin.StartWire(t, false, func(conn net.Conn, target string) { send(conn, whole(target)+whole("stray")) })
	urls := site.List(3)
	// net/http, which speaks to a proxy, complains to the standard logger.
	for _, flags := range [][]string{{}, {"--proxy", site.URLs[0]}} {
		user := harness.New(t)
		flags = append(flags, "--log-format", "json", "--rate", "10", "--ignore-robots", user.WriteList("urls.txt", urls))
		exit := user.Run(fetch(flags...)...).Expect(0)
		wantOutcome(t, user.Output("out").OneEach(urls), "ok", urls...)
		for line := range strings.Lines(exit.Stderr) {
			if !json.Valid([]byte(line)) || line[0] != '{' {
				t.Errorf("with %q, the log has the line %q", flags, line)
			}
		}
	}
}
