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
	// Recycle, if set before the first use, is handed each result once it has been dropped and nobody uses it.
	// Results must then be reached by Use alone.
	Recycle func(V)

	compute func(K) (V, error)
	size    func(K) int

	mu      sync.Mutex
	room    int
	results *simplelru.LRU[K, *result[V]]
}

type result[V any] struct {
	get     func() (V, error)
	holders int // its users, and the cache
}

// New returns a cache that keeps up to capacity results of compute.
func New[K comparable, V any](capacity int, compute func(K) (V, error)) *Cache[K, V] {
	return NewSized(capacity, func(K) int { return 1 }, compute)
}

// NewSized is New for results of different sizes. It keeps the latest even if that alone is too large.
func NewSized[K comparable, V any](capacity int, size func(K) int, compute func(K) (V, error)) *Cache[K, V] {
	c := &Cache[K, V]{compute: compute, size: size, room: capacity}
	c.results, _ = simplelru.NewLRU(math.MaxInt, func(key K, r *result[V]) {
		c.room += size(key)
		c.letGo(r)
	})
	return c
}

// Get returns the function's result for key.
func (c *Cache[K, V]) Get(key K) (value V, err error) {
	err = c.Use(key, func(v V) { value = v })
	return value, err
}

// Use calls use with the function's result for key, unless that is an error.
func (c *Cache[K, V]) Use(key K, use func(V)) error {
	r := c.hold(key)
	value, err := r.get()
	if err == nil {
		use(value)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.results.Remove(key)
	}
	c.letGo(r)
	return err
}

func (c *Cache[K, V]) hold(key K) *result[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r, found := c.results.Get(key); found {
		r.holders++
		return r
	}
	r := &result[V]{sync.OnceValues(func() (V, error) { return c.compute(key) }), 2}
	c.results.Add(key, r)
	c.room -= c.size(key)
	for c.room < 0 && c.results.Len() > 1 {
		c.results.RemoveOldest()
	}
	return r
}

func (c *Cache[K, V]) letGo(r *result[V]) {
	if r.holders--; r.holders > 0 || c.Recycle == nil {
		return
	}
	if value, err := r.get(); err == nil { // a user has computed it
		c.Recycle(value)
	}
}
