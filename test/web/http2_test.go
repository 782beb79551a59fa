package web_test

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/origin"
)

func TestDeadHTTP2ConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	farm := origin.StartTLS(t, 1, routes{})
	cable := origin.StartCable(t, farm.URLs[0])
	c := newClient(t, httpfetch.Config{IgnoreRobots: true, Retries: 3, IdleTimeout: 2 * time.Second, RootCAs: trust(t, farm)})
	c.get(cable.URL + "/before").want(core.OK)

	cable.Freeze()
	for _, a := range c.getAll(origin.List(cable.URL, 3)) {
		a.want(core.OK)
	}

	log := farm.Requests()
	if len(log) != 4 || log[0].Proto != "HTTP/2.0" || log[1].Client == log[0].Client {
		t.Errorf("got the requests %+v, want one over HTTP/2 and three over other connections", log)
	}
}

// onRequest speaks HTTP/2 well until a request comes.
func onRequest(answer func(framer *http2.Framer, stream uint32) error) func(net.Conn) {
	return func(conn net.Conn) {
		if _, err := io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface))); err != nil {
			return
		}
		framer := http2.NewFramer(conn, conn)
		for err := framer.WriteSettings(); err == nil; {
			var frame http2.Frame
			if frame, err = framer.ReadFrame(); err == nil && frame.Header().Type == http2.FrameHeaders {
				err = answer(framer, frame.Header().StreamID)
			}
		}
	}
}

func TestBrokenHTTP2IsRetriedOnHTTP1(t *testing.T) {
	t.Parallel()
	reset := func(code http2.ErrCode) func(net.Conn) {
		return onRequest(func(f *http2.Framer, stream uint32) error { return f.WriteRSTStream(stream, code) })
	}
	for name, broken := range map[string]func(net.Conn){
		"hangs up": func(net.Conn) {},
		"is silent": func(conn net.Conn) {
			_, _ = io.Copy(io.Discard, conn)
		},
		"speaks HTTP/1.1": func(conn net.Conn) {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
		},
		"requires HTTP/1.1": reset(http2.ErrCodeHTTP11Required),
		"internal error":    reset(http2.ErrCodeInternal),
		"protocol error":    reset(http2.ErrCodeProtocol),
		"refuses streams":   reset(http2.ErrCodeRefusedStream),
		"goes away at once": onRequest(func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeNo, nil) }),
		"goes away in error": onRequest(func(f *http2.Framer, stream uint32) error {
			_ = f.WriteGoAway(stream, http2.ErrCodeProtocol, nil)
			return io.EOF
		}),
		"garbles its headers": onRequest(func(f *http2.Framer, stream uint32) error {
			return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte("\xff\xff\xff\xff"), EndHeaders: true})
		}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tries atomic.Int64
			farm := origin.StartBrokenHTTP2(t, routes{}, func(conn net.Conn) {
				tries.Add(1)
				broken(conn)
			})
			c := newClient(t, httpfetch.Config{Retries: 3, IdleTimeout: 2 * time.Second, RootCAs: trust(t, farm)})

			for _, url := range farm.List(5) {
				c.get(url).want(core.OK).with(origin.Body(url))
			}

			if log := farm.Requests(); len(log) != 6 || log[0].Proto != "HTTP/1.1" || tries.Load() == 0 || tries.Load() > 4 {
				t.Errorf("HTTP/2 was tried %d times, and HTTP/1.1 asked for %q", tries.Load(), log.Paths())
			}
		})
	}
}
