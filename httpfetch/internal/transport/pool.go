package transport

import (
	"container/list"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const idleLifetime = 30 * time.Second

// poolKey is equal for requests that may share a connection.
type poolKey struct {
	scheme, authority, proxy string
	onlyHTTP1                bool
}

// conn serves one request at a time, or several if it speaks HTTP/2.
type conn struct {
	link
	group *group
	http2 bool
	// address is that of the server, and invalid behind a proxy.
	address netip.Addr

	// The pool's mutex guards these.
	users int
	// offered is set while the pool gives it to further requests.
	offered   bool
	idle      *list.Element
	idleSince time.Time
}

// group is the connections with one key.
type group struct {
	key  poolKey
	size int
	// offered has those that further requests may take, the newest last.
	offered []*conn
}

// pool keeps connections for further requests, and bounds how many are open.
type pool struct {
	open           atomic.Int64
	limit, maxIdle int

	mu     sync.Mutex
	groups map[poolKey]*group
	// idle holds the connections without users, the oldest first.
	idle   list.List
	expiry *time.Timer
	closed bool
}

func newPool(limit int) *pool {
	return &pool{limit: limit, maxIdle: max(limit/2, 1), groups: map[poolKey]*group{}}
}

// take returns a connection that may carry a request, or nil. A call of put must follow.
func (p *pool) take(key poolKey) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[key]
	if g == nil || len(g.offered) == 0 {
		return nil
	}
	c := g.offered[len(g.offered)-1]
	c.users++
	if !c.http2 {
		p.withdraw(c)
	}
	p.leaveIdle(c)
	return c
}

// add takes in a new connection, which is in use. A call of put must follow.
func (p *pool) add(key poolKey, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.groups[key] == nil {
		p.groups[key] = &group{key: key}
	}
	c.group, c.users = p.groups[key], 1
	c.group.size++
	if c.http2 {
		p.offer(c)
	}
}

// put ends a use. A connection that is not to be used again is closed with its last use.
func (p *pool) put(c *conn, again bool) {
	again = again && (c.http2 || c.hasRoom())
	var surplus *conn
	p.mu.Lock()
	switch {
	case !again || p.closed:
		p.withdraw(c)
	case !c.http2:
		p.offer(c)
	}
	if c.users--; c.users == 0 && !c.offered {
		p.remove(c)
		surplus = c
	} else if c.users == 0 {
		c.idle, c.idleSince = p.idle.PushBack(c), time.Now()
		if p.idle.Len() > p.maxIdle {
			surplus = p.removeOldest(c.idleSince)
		}
		if p.expiry == nil {
			p.expiry = time.AfterFunc(idleLifetime, p.expire)
		}
	}
	p.mu.Unlock()
	if surplus != nil {
		_ = surplus.Close()
	}
}

// closeOldest closes the oldest connection that has been idle since that time, if there is one.
func (p *pool) closeOldest(since time.Time) bool {
	p.mu.Lock()
	c := p.removeOldest(since)
	p.mu.Unlock()
	if c != nil {
		_ = c.Close()
	}
	return c != nil
}

func (p *pool) expire() {
	for since := time.Now().Add(-idleLifetime); p.closeOldest(since); {
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expiry = nil
	if p.idle.Len() > 0 && !p.closed {
		p.expiry = time.AfterFunc(idleLifetime/10, p.expire)
	}
}

func (p *pool) closeIdle(forGood bool) {
	p.mu.Lock()
	p.closed = p.closed || forGood
	if forGood && p.expiry != nil {
		p.expiry.Stop()
	}
	p.mu.Unlock()
	for now := time.Now(); p.closeOldest(now); {
	}
}

func (p *pool) closeIdleWith(key poolKey) {
	p.mu.Lock()
	var idle []*conn
	if g := p.groups[key]; g != nil {
		idle = slices.DeleteFunc(slices.Clone(g.offered), func(c *conn) bool { return c.users > 0 })
	}
	for _, c := range idle {
		p.remove(c)
	}
	p.mu.Unlock()
	for _, c := range idle {
		_ = c.Close()
	}
}

// reserve counts a socket that is about to be opened, and makes room for it if need be.
func (p *pool) reserve() bool {
	for p.open.Add(1) > int64(p.limit) {
		p.release()
		if !p.closeOldest(time.Now()) {
			return false
		}
	}
	return true
}

// release takes a reservation back.
func (p *pool) release() { p.open.Add(-1) }

// hasSpare reports whether so few sockets are in use that one may be opened just in case.
func (p *pool) hasSpare() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int(p.open.Load())-p.idle.Len() < p.limit/2
}

// The methods below need p.mu.

func (p *pool) offer(c *conn) {
	c.group.offered, c.offered = append(c.group.offered, c), true
}

func (p *pool) withdraw(c *conn) {
	if c.offered {
		c.group.offered, c.offered = slices.DeleteFunc(c.group.offered, func(other *conn) bool { return other == c }), false
	}
}

// remove forgets a connection without users, which the caller closes.
func (p *pool) remove(c *conn) {
	p.leaveIdle(c)
	p.withdraw(c)
	if c.group.size--; c.group.size == 0 {
		delete(p.groups, c.group.key)
	}
}

func (p *pool) leaveIdle(c *conn) {
	if c.idle != nil {
		p.idle.Remove(c.idle)
		c.idle = nil
	}
}

func (p *pool) removeOldest(since time.Time) *conn {
	if p.idle.Len() == 0 {
		return nil
	}
	c, _ := p.idle.Front().Value.(*conn)
	if c.idleSince.After(since) {
		return nil
	}
	p.remove(c)
	return c
}
