// Package memo remembers the most recently used results of a function.
package memo

import (
	"container/list"
	"sync"
)

// Cache is safe for concurrent use. Callers that want the same key at once share
// one call of the function, which may itself ask the cache for other keys.
type Cache[K comparable, V any] struct {
	compute  func(K) (V, error)
	capacity int

	mu      sync.Mutex
	entries map[K]*list.Element
	recent  list.List // of entry, newest first
}

type entry[K comparable, V any] struct {
	key   K
	value func() (V, error)
}

// New returns a cache that keeps up to capacity results of compute.
func New[K comparable, V any](capacity int, compute func(K) (V, error)) *Cache[K, V] {
	return &Cache[K, V]{compute: compute, capacity: capacity, entries: map[K]*list.Element{}}
}

// Get returns the function's result for key.
func (c *Cache[K, V]) Get(key K) (V, error) { return c.find(key)() }

func (c *Cache[K, V]) find(key K) func() (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		c.recent.MoveToFront(e)
		return e.Value.(entry[K, V]).value
	}
	value := sync.OnceValues(func() (V, error) { return c.compute(key) })
	c.entries[key] = c.recent.PushFront(entry[K, V]{key, value})
	if len(c.entries) > c.capacity {
		delete(c.entries, c.recent.Remove(c.recent.Back()).(entry[K, V]).key)
	}
	return value
}
