package transport

import (
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/transport/handshake"
	"github.com/urlflow/urlflow/httpfetch/internal/weburl"
)

const (
	maxQuirkyOrigins = 1 << 15
	// quirkLifetime keeps a moment's trouble from weakening an origin's connections for good.
	quirkLifetime = time.Hour
)

// quirks is how an origin differs from a usual one, whose quirks are zero.
type quirks struct {
	// onlyHTTP1 is set if its HTTP/2 has failed.
	onlyHTTP1 bool
	// overruns is set if it has sent bytes unasked. They could come so late as to pass
	// for the next answer, so each request gets a connection of its own.
	overruns  bool
	handshake handshake.Style
	// address took the last connection, ahead of those that the name lists first.
	address netip.Addr
	// isProxy is set once it has answered as the proxy that it was given as.
	isProxy bool
	// failsHead is set if it has served a GET where a HEAD failed.
	failsHead bool

	expires time.Time
}

type quirkBook struct {
	// used spares most runs the mutex.
	used    atomic.Bool
	mu      sync.Mutex
	origins *lru.Cache[quirks]
}

func (b *quirkBook) of(origin weburl.Target) quirks {
	if !b.used.Load() {
		return quirks{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.find(origin)
}

func (b *quirkBook) note(origin weburl.Target, change func(*quirks)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(origin)
	change(&q)
	if q.expires.IsZero() {
		q.expires = time.Now().Add(quirkLifetime)
	}
	b.used.Store(true)
	b.origins.Add(origin.Origin(), q)
}

func (b *quirkBook) find(origin weburl.Target) quirks {
	if q, found := b.origins.Get(origin.Origin()); found && time.Now().Before(q.expires) {
		return q
	}
	return quirks{}
}

// AvoidHead notes that the origin has served a GET where a HEAD failed.
func (t *Transport) AvoidHead(origin weburl.Target) {
	t.quirks.note(origin, func(q *quirks) { q.failsHead = true })
}

// FailsHead reports whether [Transport.AvoidHead] was called lately.
func (t *Transport) FailsHead(origin weburl.Target) bool { return t.quirks.of(origin).failsHead }
