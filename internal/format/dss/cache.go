package dss

import (
	"sync"

	"github.com/terasweep/terasweep/internal/planes/memo"
)

// A Cache keeps the most recently used tiles of any number of plates, decoded.
type Cache = memo.Cache[tileFile, *tile]

type tileFile struct {
	path   string
	pixels int
}

// NewCache returns a cache that holds about this many bytes of pixels.
func NewCache(bytes int) *Cache {
	decoders := sync.Pool{New: func() any { return newDecoder() }}
	spare := &sync.Pool{New: func() any { return new(tile) }}
	c := memo.NewSized(bytes, func(f tileFile) int { return 2 * f.pixels }, func(f tileFile) (*tile, error) {
		d, t := decoders.Get().(*decoder), spare.Get().(*tile)
		defer decoders.Put(d)
		return t, t.read(d, f.path)
	})
	c.Recycle = func(t *tile) { spare.Put(t) }
	return c
}
