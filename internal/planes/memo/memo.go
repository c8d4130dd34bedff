// Package memo remembers the most recently used results of a function.
package memo

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache is safe for concurrent use. Callers that want the same key at once share one call of the
// function, which may itself ask the cache for other keys. A failure is not remembered.
type Cache[K comparable, V any] struct {
	compute func(K) (V, error)
	size    func(K) int

	mu      sync.Mutex
	room    int
	results *simplelru.LRU[K, func() (V, error)]
}

// New returns a cache that keeps up to capacity results of compute.
func New[K comparable, V any](capacity int, compute func(K) (V, error)) *Cache[K, V] {
	return NewSized(capacity, func(K) int { return 1 }, compute)
}

// NewSized is New for results of different sizes. It keeps the latest even if that alone is too large.
func NewSized[K comparable, V any](capacity int, size func(K) int, compute func(K) (V, error)) *Cache[K, V] {
	c := &Cache[K, V]{compute: compute, size: size, room: capacity}
	c.results, _ = simplelru.NewLRU(math.MaxInt, func(key K, _ func() (V, error)) { c.room += size(key) })
	return c
}

// Get returns the function's result for key.
func (c *Cache[K, V]) Get(key K) (V, error) {
	value, err := c.find(key)()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.results.Remove(key)
	}
	return value, err
}

func (c *Cache[K, V]) find(key K) func() (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if result, found := c.results.Get(key); found {
		return result
	}
	result := sync.OnceValues(func() (V, error) { return c.compute(key) })
	c.results.Add(key, result)
	c.room -= c.size(key)
	for c.room < 0 && c.results.Len() > 1 {
		c.results.RemoveOldest()
	}
	return result
}
