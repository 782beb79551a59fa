package robots

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/urlflow/urlflow/httpfetch/internal/lru"
	"github.com/urlflow/urlflow/httpfetch/internal/wait"
)

const (
	// Path is where an origin has its file.
	Path = "/robots.txt"
	// Lifetime is how long a file is kept (section 2.4).
	Lifetime = 24 * time.Hour

	maxOrigins = 1 << 16
	// MaxCacheBytes bounds the rules in a [Cache].
	MaxCacheBytes = 16 << 20
)

// File is what came of fetching an origin's robots.txt.
type File struct {
	Rules Rules
	// Failed is nil if there are rules.
	Failed *Failed
	// Expires is zero if the next URL should fetch it again.
	Expires time.Time
}

// Failed is a fetch that gave no rules.
type Failed struct {
	Err              error
	Attempts, Status int
	// Tried is set if this fetch, and not only one before it, made an attempt.
	Tried bool
	// Resume says how far a fetch that was deferred has come.
	Resume string
}

// Cache holds each origin's file. All who want one share one fetch. It is safe for
// concurrent use.
type Cache struct {
	mu    sync.Mutex
	files *lru.Cache[*entry]
	bytes int
}

// entry is read-only once done is closed.
type entry struct {
	done chan struct{}
	file File
	// bytes is what the cache has counted for it.
	bytes int
}

func (e *entry) expired() bool { return wait.IsClosed(e.done) && time.Now().After(e.file.Expires) }

// NewCache returns an empty cache.
func NewCache() *Cache {
	c := &Cache{}
	c.files = lru.New(maxOrigins, func(_ string, e *entry) { c.bytes -= e.bytes })
	return c
}

// Get returns an origin's file, which is read-only. If that is neither known nor on
// its way, it calls fetch on this goroutine, with the file that has expired, if any.
func (c *Cache) Get(ctx context.Context, origin string, fetch func(old File) File) (*File, error) {
	for {
		c.mu.Lock()
		e, known := c.files.Get(origin)
		if !known || e.expired() {
			var old File
			if known {
				old = e.file
			}
			e = c.begin(origin)
			c.mu.Unlock()
			c.keep(origin, e, fetch(old))
			return &e.file, nil
		}
		c.mu.Unlock()

		if err := wait.Closed(ctx, e.done); err != nil {
			return nil, err
		}
		// If the download that fetched it was cancelled, another takes over.
		if f := e.file.Failed; f == nil || !errors.Is(f.Err, context.Canceled) && !errors.Is(f.Err, context.DeadlineExceeded) {
			return &e.file, nil
		}
	}
}

// Known returns an origin's file if its rules are at hand.
func (c *Cache) Known(origin string) (file File, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, found := c.files.Get(origin); found && wait.IsClosed(e.done) && !e.expired() && e.file.Failed == nil {
		return e.file, true
	}
	return File{}, false
}

// Offer keeps a file that another origin's has led to, unless it is known or on its way.
func (c *Cache) Offer(origin string, file File) {
	c.mu.Lock()
	if e, known := c.files.Peek(origin); known && !e.expired() {
		c.mu.Unlock()
		return
	}
	e := c.begin(origin)
	c.mu.Unlock()
	c.keep(origin, e, file)
}

func (c *Cache) begin(origin string) *entry {
	e := &entry{done: make(chan struct{})}
	c.files.Remove(origin)
	c.files.Add(origin, e)
	return e
}

func (c *Cache) keep(origin string, e *entry, file File) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.file = file
	close(e.done)
	if kept, _ := c.files.Peek(origin); kept == e {
		e.bytes = file.Rules.Bytes()
		c.bytes += e.bytes
	}
	for c.bytes > MaxCacheBytes {
		c.files.RemoveOldest()
	}
}
