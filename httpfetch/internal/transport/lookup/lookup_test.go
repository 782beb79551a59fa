package lookup

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// reply is what a name server does with a query.
type reply struct {
	delay      time.Duration
	drop, fail bool
}

// newResolver asks a name server in memory, since a fake clock rules out sockets.
func newResolver(t *testing.T, serve func(name string) reply) *Resolver {
	t.Cleanup(func() { time.Sleep(time.Minute) }) // for the queries that nobody waits for
	dial := func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			var query dnsmessage.Message
			var length uint16
			_ = binary.Read(far, binary.BigEndian, &length)
			if text, _ := io.ReadAll(io.LimitReader(far, int64(length))); query.Unpack(text) != nil {
				return
			}
			r := serve(query.Questions[0].Name.String())
			time.Sleep(r.delay)
			if !r.drop {
				text := answerTo(query, r.fail)
				_, _ = far.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(text))), text...))
			}
			_, _ = io.Copy(io.Discard, far)
		}()
		return near, nil
	}
	return New(Config{Resolver: &net.Resolver{PreferGo: true, Dial: dial}, Timeout: 10 * time.Second, RetryWait: 500 * time.Millisecond, MaxOpen: 768})
}

func answerTo(query dnsmessage.Message, fail bool) []byte {
	m := dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true}, Questions: query.Questions}
	if q := query.Questions[0]; fail {
		m.RCode = dnsmessage.RCodeServerFailure
	} else if q.Type == dnsmessage.TypeA {
		header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
		m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{192, 0, 2, 1}}}}
	}
	text, _ := m.Pack()
	return text
}

// Go's resolver makes a channel on first use, which must not belong to one test's fake clock.
func TestMain(m *testing.M) {
	offline := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, io.EOF }}
	_, _ = offline.LookupHost(context.Background(), "first.test.")
	m.Run()
}

func TestHyphensAtEdgesOverAStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newResolver(t, func(name string) reply { return reply{fail: name != "-a.b_-.test."} })
		if addresses, err := r.Resolve(t.Context(), "-a.b_-.test"); len(addresses) != 1 {
			t.Errorf("got %v, %v", addresses, err)
		}
	})
}

// resolveAll returns how many of the names resolved, and how long those took. The
// names end in a dot, so this machine's search domains play no part.
func resolveAll(t *testing.T, r *Resolver, names int, name func(i int) string) (resolved int, took time.Duration) {
	var (
		mu  sync.Mutex
		all sync.WaitGroup
	)
	began := time.Now()
	for i := range names {
		host := fmt.Sprint(name(i), i, ".test.")
		r.find(host) // in order
		all.Go(func() {
			if _, err := r.Resolve(t.Context(), host); err == nil {
				mu.Lock()
				defer mu.Unlock()
				resolved, took = resolved+1, time.Since(began)
			}
		})
	}
	all.Wait()
	return resolved, took
}

func live(int) string { return "live" }

func TestASlowNameServerGetsEnoughQueriesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newResolver(t, func(string) reply { return reply{delay: 300 * time.Millisecond} })
		// At the first window, it would take 14 s.
		if resolved, took := resolveAll(t, r, 3000, live); resolved != 3000 || took > 3*time.Second {
			t.Errorf("%d names in %s", resolved, took)
		}
	})
}

func TestDeadNamesHoldUpNoOthers(t *testing.T) {
	for _, dead := range []reply{{drop: true}, {fail: true}} {
		synctest.Test(t, func(t *testing.T) {
			r := newResolver(t, func(name string) reply {
				if strings.HasPrefix(name, "dead") {
					return dead
				}
				return reply{delay: 10 * time.Millisecond}
			})
			resolved, took := resolveAll(t, r, 1000, func(i int) string { return []string{"live", "dead", "live", "live", "live"}[i/200] })
			if resolved != 800 || took > 4*time.Second || r.throttle.limited() {
				t.Errorf("%+v: %d names in %s; limited: %t", dead, resolved, took, r.throttle.limited())
			}
		})
	}
}

func TestLookUpsAdaptToWhatTheNameServerBears(t *testing.T) {
	for _, over := range []reply{{drop: true}, {fail: true}} {
		synctest.Test(t, func(t *testing.T) {
			var (
				mu      sync.Mutex
				second  time.Time
				queries int
			)
			r := newResolver(t, func(string) reply {
				mu.Lock()
				defer mu.Unlock()
				if now := time.Now().Truncate(time.Second); now != second {
					second, queries = now, 0
				}
				if queries++; queries > 200 {
					return over
				}
				return reply{delay: 100 * time.Millisecond}
			})
			// A few fail in the first overload, and are left to their URLs' next attempt.
			if resolved, took := resolveAll(t, r, 2000, live); resolved < 1900 || took > 40*time.Second || !r.throttle.limited() {
				t.Errorf("%+v: %d names in %s", over, resolved, took)
			}
		})
	}
}

func TestANameIsRenewedWithoutAWaitAndOutlivesAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int64
		r := newResolver(t, func(string) reply { return reply{drop: queries.Add(1) > 2} })
		for range 3 {
			if resolved, took := resolveAll(t, r, 1, live); resolved != 1 || took > 0 {
				t.Fatalf("%d names in %s", resolved, took)
			}
			time.Sleep(nameLifetime + time.Second)
		}
		if queries.Load() == 2 {
			t.Error("the name was never renewed")
		}
	})
}

func TestAFailureIsWaitedForOnceAMinuteWhereItDoesNotMatter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mended atomic.Bool
		r := newResolver(t, func(string) reply { return reply{drop: !mended.Load()} })
		r.TryResolve(t.Context(), "a.test.")
		time.Sleep(noNameLifetime / 2)
		began := time.Now()
		if got := r.TryResolve(t.Context(), "a.test."); got != nil || time.Since(began) > 0 {
			t.Errorf("got %v after %s", got, time.Since(began))
		}
		mended.Store(true)
		time.Sleep(noNameLifetime / 2)
		if got := r.TryResolve(t.Context(), "a.test."); len(got) != 1 {
			t.Errorf("a minute later, got %v", got)
		}
	})
}
