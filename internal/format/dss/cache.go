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

// NewCache returns a cache that holds about this many bytes of pixels, or up to three times that in large tiles.
func NewCache(bytes int) *Cache {
	decoders := sync.Pool{New: func() any { return newDecoder() }}
	spare := &sync.Pool{New: func() any { return new(tile) }}
	// With fewer tiles than this, drawing a pair of plates decodes most of them twice.
	const enough = 160
	charge := func(f tileFile) int { return max(min(2*f.pixels, bytes/enough), 2*f.pixels/3) }
	c := memo.NewSized(bytes, charge, func(f tileFile) (*tile, error) {
		d, t := decoders.Get().(*decoder), spare.Get().(*tile)
		defer decoders.Put(d)
		return t, t.read(d, f.path)
	})
	c.Recycle = func(t *tile) { spare.Put(t) }
	return c
}
