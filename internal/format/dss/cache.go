package dss

import (
	"container/list"
	"sync"
)

// A Cache keeps the most recently used tiles of any number of plates, decoded,
// up to a size. It is safe for concurrent use: goroutines decode different
// tiles at once, and wait for each other on the same one.
type Cache struct {
	decoders sync.Pool

	mu      sync.Mutex
	room    int // bytes
	entries map[string]*list.Element
	recent  list.List // of *cacheEntry, newest first
}

type cacheEntry struct {
	path  string
	bytes int
	load  func() (*tile, error)
}

// NewCache returns a cache that holds about this many bytes of pixels.
func NewCache(bytes int) *Cache {
	return &Cache{
		decoders: sync.Pool{New: func() any { return newDecoder() }},
		room:     bytes,
		entries:  map[string]*list.Element{},
	}
}

func (c *Cache) tile(path string, pixels int) (*tile, error) {
	c.mu.Lock()
	element, ok := c.entries[path]
	if ok {
		c.recent.MoveToFront(element)
	} else {
		entry := &cacheEntry{path: path, bytes: 2 * pixels}
		entry.load = sync.OnceValues(func() (*tile, error) {
			d := c.decoders.Get().(*decoder)
			defer c.decoders.Put(d)
			return readTile(d, path)
		})
		element = c.recent.PushFront(entry)
		c.entries[path] = element
		c.room -= entry.bytes
		for c.room < 0 && c.recent.Len() > 1 {
			c.evict(c.recent.Back())
		}
	}
	c.mu.Unlock()

	t, err := element.Value.(*cacheEntry).load()
	if err != nil {
		// Forget the failure, so that a retry reads the file again.
		c.mu.Lock()
		if c.entries[path] == element {
			c.evict(element)
		}
		c.mu.Unlock()
	}
	return t, err
}

func (c *Cache) evict(element *list.Element) {
	entry := c.recent.Remove(element).(*cacheEntry)
	delete(c.entries, entry.path)
	c.room += entry.bytes
}
