// Package lru makes the bounded maps in which a fetcher remembers hosts.
package lru

import "github.com/hashicorp/golang-lru/v2/simplelru"

// Cache forgets what was used longest ago. It is not safe for concurrent use.
type Cache[V any] = simplelru.LRU[string, V]

// New returns a cache of up to size values, which must be positive. forgotten may be nil.
func New[V any](size int, forgotten func(string, V)) *Cache[V] {
	cache, err := simplelru.NewLRU(size, forgotten)
	if err != nil {
		panic(err)
	}
	return cache
}
