package transport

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
	// Go's resolver gives no time to live, so these stand in for it.
	nameLifetime    = 5 * time.Minute
	noNameLifetime  = time.Minute
	maxAddresses    = 8
	otherFamilyWait = 500 * time.Millisecond
)

// names looks up hosts: each name once however many ask, and a bounded number at a time.
type names struct {
	resolver *net.Resolver
	timeout  time.Duration
	// failureLifetime is shorter than the wait before a retry.
	failureLifetime time.Duration
	slots           chan struct{}

	mu    sync.Mutex
	cache *lru.Cache[*lookup]
}

// lookup is read-only once done is closed.
type lookup struct {
	done      chan struct{}
	addresses []netip.Addr
	err       error
	expires   time.Time
}

func newNames(config Config) *names {
	const maxLookups = 64 // each has two sockets
	return &names{
		resolver: cmp.Or(config.Resolver, net.DefaultResolver), timeout: config.ConnectTimeout, failureLifetime: config.RetryWait / 2,
		slots: make(chan struct{}, min(max(config.MaxConnections/8, 1), maxLookups)),
		cache: lru.New[*lookup](maxNames, nil),
	}
}

// resolve returns a host's addresses, the two families in turn.
func (n *names) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	n.mu.Lock()
	l, known := n.cache.Get(host)
	if !known || wait.IsClosed(l.done) && time.Now().After(l.expires) {
		stale := l
		l = &lookup{done: make(chan struct{})}
		n.cache.Add(strings.Clone(host), l)
		// Others may come to wait for it, so it does not end with this caller.
		go n.run(l, stale, host)
	}
	n.mu.Unlock()

	if err := wait.Closed(ctx, l.done); err != nil {
		return nil, err
	}
	return l.addresses, l.err
}

func (n *names) run(l, stale *lookup, host string) {
	defer close(l.done)
	n.slots <- struct{}{}
	defer func() { <-n.slots }()

	addresses, err := n.ask(context.Background(), host)
	lifetime := nameLifetime
	switch dnsErr, _ := errors.AsType[*net.DNSError](err); {
	case err == nil:
		l.addresses = addresses
	case isNoSuchName(err):
		l.err, lifetime = failure.Permanent(core.DNSError, "there is no host named %s", host).At(failure.Refused), noNameLifetime
	case stale != nil && stale.err == nil:
		l.addresses, lifetime = stale.addresses, noNameLifetime
	case failure.IsShortage(err):
		l.err, lifetime = &failure.MachineError{Cause: err}, 0
	default:
		if dnsErr != nil {
			err = errors.New(dnsErr.Err)
		}
		l.err, lifetime = failure.Transient(core.DNSError, "looking up %s failed: %v", host, err).At(failure.Unreachable), n.failureLifetime
	}
	l.expires = time.Now().Add(lifetime)
}

// ask puts the two questions apart: asked together, a failure of one can be
// reported as the other's "no such name".
func (n *names) ask(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, n.timeout)
	defer cancel()
	var (
		found  [2][]netip.Addr
		errs   [2]error
		asking sync.WaitGroup
	)
	for i, family := range []string{"ip4", "ip6"} {
		asking.Go(func() {
			if found[i], errs[i] = n.resolver.LookupNetIP(ctx, family, host); errs[i] == nil {
				time.AfterFunc(otherFamilyWait, cancel)
			}
		})
	}
	asking.Wait()

	var addresses []netip.Addr
	for i := range maxAddresses / 2 {
		for _, family := range found {
			if i < len(family) {
				addresses = append(addresses, family[i].Unmap())
			}
		}
	}
	switch {
	case len(addresses) > 0:
		return addresses, nil
	case isNoSuchName(errs[0]):
		return nil, cmp.Or(errs[1], errs[0])
	}
	return nil, errs[0]
}

func (n *names) forget() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cache.Purge()
}

func isNoSuchName(err error) bool {
	dnsErr, ok := errors.AsType[*net.DNSError](err)
	// An AddrError says that the hosts file has the name in the other family only.
	_, otherFamily := errors.AsType[*net.AddrError](err)
	return ok && dnsErr.IsNotFound || otherFamily
}
