package hips

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/reproject"
)

// A part is a task: the tiles from top down to the order bottom. Unless that is the deepest,
// the order below it comes from the overview.
type part struct {
	top    Cell
	bottom int
}

// contents is what some parts have written.
type contents struct {
	Coverage    moc
	Tiles       int // of the deepest order
	Bytes       int64
	LinearBytes int64 // the part that is FITS
	Tally       reproject.Tally
	Least, Most float32 // only measured for FITS tiles
}

func (s *Survey) noContents() contents {
	return contents{Coverage: moc{Order: s.Order + mocDepth}, Least: math.MaxFloat32, Most: -math.MaxFloat32}
}

// add takes the contents of cells that come after those so far.
func (c *contents) add(later contents) {
	for _, r := range later.Coverage.Ranges {
		c.Coverage.add(r[0], r[1])
	}
	c.Tiles += later.Tiles
	c.Tally.Add(later.Tally)
	c.Bytes += later.Bytes
	c.LinearBytes += later.LinearBytes
	c.Least = min(c.Least, later.Least)
	c.Most = max(c.Most, later.Most)
}

// A cascade writes parts depth first, in one tile of memory for each of their orders. Use one for each goroutine.
type cascade struct {
	*Survey
	encoder encoder
	block   reproject.Block
	tiles   []raster // by depth below the part's top

	part    part
	written contents
	save    saver
}

// A saver writes a file.
type saver func(path string, content []byte) error

func (s *Survey) newCascade() *cascade {
	return &cascade{Survey: s, encoder: encoder{stretch: s.Stretch}}
}

func (c *cascade) begin(p part, save saver) {
	c.part = p
	c.written = c.noContents()
	c.save = save
	for len(c.tiles) <= p.bottom-p.top.Order {
		c.tiles = append(c.tiles, newRaster(image.Pt(TileSide, TileSide), c.Channels))
	}
}

// write makes a part's tiles, and leaves its top in the overview: halved, as its parent needs it, or whole at order 0.
// A part with no data leaves an empty file.
func (c *cascade) write(ctx context.Context, p part, save saver) error {
	c.begin(p, save)
	hasData, err := c.writeTree(ctx, p.top)
	if err != nil {
		return err
	}
	var top raster
	switch {
	case hasData && p.top.Order == 0:
		top = c.tiles[0]
	case hasData:
		top = c.tiles[0].halved()
	}
	content := make([]byte, 4*len(top.pixels))
	planes.ToBigFloat32(content, top.pixels)
	return save(c.overviewPath(p.top), content)
}

// readOverview fills m with the top of a part, if that has data.
func (s *Survey) readOverview(c Cell, m raster) (hasData bool, err error) {
	content, err := os.ReadFile(s.overviewPath(c))
	if err != nil || len(content) == 0 {
		return false, err
	}
	if len(content) != 4*len(m.pixels) {
		return false, fmt.Errorf("%s: is damaged; delete it and run terasweep pyramid", s.overviewPath(c))
	}
	planes.FromBigFloat32(m.pixels, content)
	return true, nil
}

func (c *cascade) tileOf(cell Cell) raster { return c.tiles[cell.Order-c.part.top.Order] }

func (c *cascade) writeTree(ctx context.Context, cell Cell) (hasData bool, err error) {
	if cell.Order == c.Order {
		hasData, err = c.draw(ctx, cell)
	} else {
		hasData, err = c.join(ctx, cell)
	}
	if err != nil {
		return false, err
	}
	if !hasData {
		return false, c.remove(cell)
	}
	cards := slices.Concat(cell.header(), scaleCards(c.Scale, cell.Order))
	return true, c.encoder.encode(c.tileOf(cell), cards, c.Formats, func(format tileformat.Format, content []byte) error {
		c.written.Bytes += int64(len(content))
		if format == tileformat.FITS {
			c.written.LinearBytes += int64(len(content))
		}
		return c.save(c.tilePath(cell, format), content)
	})
}

func (c *cascade) draw(ctx context.Context, cell Cell) (hasData bool, err error) {
	tile := c.tileOf(cell)
	c.block.Pixels = tile.pixels // Draw reuses them
	if err := cmp.Or(c.Draw(cell.Face(), cell.Area(), &c.block), ctx.Err()); err != nil {
		return false, err
	}
	c.written.Tally.Add(c.block.Tally)
	const blocks = 1 << (2 * mocDepth)
	for block := cell.Index * blocks; block < (cell.Index+1)*blocks; block++ {
		if tile.hasData(squareOf(block, mocDepth, TileSide>>mocDepth)) {
			c.written.Coverage.add(block, block+1)
			hasData = true
		}
	}
	if !hasData {
		return false, nil
	}
	c.written.Tiles++
	if c.Formats.Has(tileformat.FITS) {
		lo, hi := planes.Extremes(tile.pixels)
		c.written.Least = min(c.written.Least, lo)
		c.written.Most = max(c.written.Most, hi)
	}
	return true, nil
}

// join fills a cell's tile from those of its children.
func (c *cascade) join(ctx context.Context, cell Cell) (hasData bool, err error) {
	for i := range 4 {
		quarter := squareOf(int64(i), 1, TileSide/2)
		filled, err := c.fillQuarter(ctx, c.tileOf(cell), quarter, cell.child(i))
		if err != nil {
			return false, err
		}
		if !filled {
			c.tileOf(cell).clear(quarter)
		}
		hasData = hasData || filled
	}
	return hasData, nil
}

func (c *cascade) fillQuarter(ctx context.Context, parent raster, quarter image.Rectangle, child Cell) (filled bool, err error) {
	if !c.Meets(child.Cap()) {
		return false, nil
	}
	if child.Order > c.part.bottom {
		half := newRaster(quarter.Size(), c.Channels)
		if filled, err = c.readOverview(child, half); filled {
			parent.paste(quarter, half, half.bounds())
		}
		return filled, err
	}
	if filled, err = c.writeTree(ctx, child); filled {
		parent.shrink(quarter, c.tileOf(child))
	}
	return filled, err
}

// remove deletes what an earlier run wrote for a cell that now has no data.
func (c *cascade) remove(cell Cell) error {
	for _, format := range c.Formats {
		if err := os.Remove(c.tilePath(cell, format)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
