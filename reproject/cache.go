package reproject

import (
	"image"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terasweep/terasweep/internal/planes"
)

// block is a rectangle of a layer, in memory.
type block struct {
	key    blockKey
	area   image.Rectangle
	pixels []float32
	holes  bool
	err    error

	load  sync.Once
	users int
}

// prefetch readies a part of the block for samples that will cross it at a slant.
func (b *block) prefetch(part image.Rectangle, channels int) {
	width, corner := b.area.Dx(), part.Min.Sub(b.area.Min)
	rows := planes.Rect{Width: part.Dx(), Rows: part.Dy(), SrcStride: width}
	for c := range channels {
		rows.Prefetch(b.pixels[(c*b.area.Dy()+corner.Y)*width+corner.X:])
	}
}

type blockKey struct {
	layer  *layer
	corner image.Point
}

// blockCache keeps the most recently used blocks. It reuses the memory of those it drops, because
// fresh pages cost more than resampling them does.
type blockCache struct {
	mutex  sync.Mutex
	blocks map[blockKey]*block
	idle   *simplelru.LRU[blockKey, *block] // those with no users
	room   int                              // in values
}

func newBlockCache(bytes int) *blockCache {
	idle, _ := simplelru.NewLRU[blockKey, *block](math.MaxInt, nil) // room is the limit
	return &blockCache{blocks: map[blockKey]*block{}, idle: idle, room: bytes / 4}
}

// acquire returns the loaded block of l that covers area. Release it even if its err is set.
func (c *blockCache) acquire(l *layer, area image.Rectangle) *block {
	key := blockKey{l, area.Min}
	c.mutex.Lock()
	b := c.blocks[key]
	if b == nil {
		b = &block{key: key, area: area, pixels: c.allocate(area.Dx() * area.Dy() * l.Channels)}
		c.blocks[key] = b
	}
	c.idle.Remove(key)
	b.users++
	c.mutex.Unlock()
	b.load.Do(func() { b.holes, b.err = l.read(area, b.pixels) })
	return b
}

func (c *blockCache) release(b *block) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if b.users--; b.users == 0 {
		c.idle.Add(b.key, b)
		if b.err != nil {
			c.drop(b) // so that a retry reads again
		}
	}
}

func (c *blockCache) allocate(values int) (pixels []float32) {
	for c.room < values && c.idle.Len() > 0 {
		_, oldest, _ := c.idle.GetOldest()
		c.drop(oldest)
		if size := cap(oldest.pixels); size >= values && size <= 2*values {
			pixels = oldest.pixels[:values]
		}
	}
	if pixels == nil {
		pixels = make([]float32, values)
	}
	c.room -= cap(pixels) + blockOverhead
	return pixels
}

const blockOverhead = 64 // in values

func (c *blockCache) drop(b *block) {
	c.idle.Remove(b.key)
	delete(c.blocks, b.key)
	c.room += cap(b.pixels) + blockOverhead
}
