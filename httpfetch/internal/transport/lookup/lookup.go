// Package lookup resolves host names: each name once however many ask, at the pace
// that the name server bears, and without letting a dead name hold up others.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

const (
	maxNames = 1 << 15
	// Go's resolver gives no time to live, so these stand in for it. An answer is
	// used for one more lifetime while it is being renewed.
	nameLifetime   = 5 * time.Minute
	noNameLifetime = time.Minute
	// partLifetime is for an answer that lacks one family of addresses through a failure.
	partLifetime = 10 * time.Second
)

// Config configures a [Resolver].
type Config struct {
	// Resolver is the system's if nil.
	Resolver *net.Resolver
	// Timeout is the time that a name's tries have together, and RetryWait the time between them.
	Timeout, RetryWait time.Duration
	// MaxOpen bounds the look-ups that are under way. Each has two sockets.
	MaxOpen int
}

// Resolver is safe for concurrent use.
type Resolver struct {
	config Config

	mu       sync.Mutex
	cache    *lru.Cache[*answer]
	throttle throttle
	scheduler
	// known is the name that was resolved last, and lastAnswer when any query was answered.
	known      string
	lastAnswer time.Time
}

// answer is read-only once done is closed.
type answer struct {
	done      chan struct{}
	addresses []netip.Addr
	err       error
	expires   time.Time
	// failedAt is zero unless the name server failed.
	failedAt time.Time
	// stale has the addresses that the name had, while it is being renewed.
	stale []netip.Addr
}

// New returns a resolver that knows no name.
func New(config Config) *Resolver {
	config.Resolver = cmp.Or(config.Resolver, net.DefaultResolver)
	return &Resolver{config: config, cache: lru.New[*answer](maxNames, nil), scheduler: scheduler{window: firstWindow}}
}

// Resolve returns a host's addresses, the two families in turn.
func (r *Resolver) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	a := r.find(host)
	if a.stale != nil && !wait.IsClosed(a.done) {
		return a.stale, nil
	}
	if err := wait.Closed(ctx, a.done); err != nil {
		return nil, err
	}
	return a.addresses, a.err
}

// TryResolve is for a caller that can do without the addresses. It returns none for a
// name that fails, and does not ask for that name again for a while.
func (r *Resolver) TryResolve(ctx context.Context, host string) []netip.Addr {
	if r.failedLately(host) {
		return nil
	}
	addresses, _ := r.Resolve(ctx, host)
	return addresses
}

func (r *Resolver) failedLately(host string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	a, known := r.cache.Get(host)
	return known && wait.IsClosed(a.done) && time.Since(a.failedAt) < noNameLifetime
}

// find begins a look-up if need be. Others may come to wait for it, so it does not
// end with this caller.
func (r *Resolver) find(host string) *answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, known := r.cache.Get(host)
	now := time.Now()
	if known && (!wait.IsClosed(old.done) || now.Before(old.expires)) {
		return old
	}
	q := &query{host: strings.Clone(host), answer: &answer{done: make(chan struct{})}}
	if known {
		q.failedAt, q.fallback = old.failedAt, old.addresses
		if now.Sub(old.expires) < nameLifetime {
			q.answer.stale = old.addresses
		}
	}
	r.cache.Add(q.host, q.answer)
	r.fresh.PushBack(q)
	r.dispatch(now)
	return q.answer
}

// finish gives a query the outcome of its last try.
func (r *Resolver) finish(q *query, addresses []netip.Addr, err error, now time.Time) {
	a, lifetime := q.answer, nameLifetime
	switch dnsErr, _ := errors.AsType[*net.DNSError](err); {
	case len(addresses) > 0:
		a.addresses = addresses
		if err != nil {
			lifetime = partLifetime
		}
	case isNoSuchName(err):
		a.err, lifetime = failure.Permanent(core.DNSError, "there is no host named %s", q.host).At(failure.Refused), noNameLifetime
	case q.fallback != nil:
		a.addresses, lifetime = q.fallback, noNameLifetime
	case failure.IsShortage(err):
		a.err, lifetime = &failure.MachineError{Cause: err}, 0
	default:
		if dnsErr != nil {
			err = errors.New(dnsErr.Err)
		}
		// It is forgotten before the URL's next attempt.
		a.err, lifetime = failure.Transient(core.DNSError, "looking up %s failed: %v", q.host, err).At(failure.Unreachable), r.config.RetryWait/2
		a.failedAt = now
	}
	a.expires = now.Add(lifetime)
	close(a.done)
}

// Answering reports whether the name server has lately answered any query.
func (r *Resolver) Answering() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.lastAnswer) < r.config.Timeout/2
}

// Forget empties the cache.
func (r *Resolver) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cache.Purge()
}
