// Package lru makes the bounded maps in which a fetcher remembers hosts.
package lru

import (
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// roomy is the share of its size, one in so many, below which a cache is far from forgetting.
const roomy = 64

// Cache forgets what was used longest ago. It is not safe for concurrent use.
type Cache[V any] struct {
	*simplelru.LRU[string, V]
	size int
}

// New returns a cache of up to size values, which must be positive. forgotten may be nil.
func New[V any](size int, forgotten func(string, V)) *Cache[V] {
	cache, err := simplelru.NewLRU(size, forgotten)
	if err != nil {
		panic(err)
	}
	return &Cache[V]{cache, size}
}

// Add copies the key, which may be a part of a long URL.
func (c *Cache[V]) Add(key string, value V) (evicted bool) {
	return c.LRU.Add(strings.Clone(key), value)
}

// Get counts as a use only once the cache has begun to fill. To reorder the entries costs
// more than to find one, when several cores take turns at it.
func (c *Cache[V]) Get(key string) (V, bool) {
	if c.Len() < c.size/roomy {
		return c.Peek(key)
	}
	return c.LRU.Get(key)
}
