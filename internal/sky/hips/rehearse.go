package hips

import (
	"context"
	"image"
	"math"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
)

// Rehearse writes a few of the deepest tiles, and scales up their CPU time and bytes to a sky of the given area,
// in steradians. The survey's own sky may be a sample of that one. Clock tells the CPU time so far.
func (s *Survey) Rehearse(ctx context.Context, area float64, clock func() time.Duration) (cpu time.Duration, disk int64, err error) {
	const mostSamples = 24
	cells := s.cells(max(s.Order-mostDepth, 0))
	for len(cells) > 0 && cells[0].Order < s.Order {
		cells = s.below(middle(cells, mostSamples))
	}
	// The time to draw goes with the pixels that have data, and a tile's time to write with little else.
	var drawing time.Duration
	filled := 0.0
	sample := *s
	sample.Draw = func(grid reproject.Grid, area image.Rectangle, block *reproject.Block) error {
		start := clock()
		err := s.Draw(grid, area, block)
		drawing += clock() - start
		for _, value := range block.Pixels[:tilePixels] {
			if !planes.IsNaN(value) {
				filled += 1.0 / tilePixels
			}
		}
		return err
	}
	c, start := sample.newCascade(), clock()
	c.begin(part{Cell{Order: s.Order}, s.Order}, files.WriteBytes)
	for _, cell := range middle(cells, mostSamples) {
		if _, err := c.writeTree(ctx, cell); err != nil {
			return 0, 0, err
		}
	}
	if c.written.Tiles == 0 {
		return 0, 0, nil
	}
	writing := clock() - start - drawing

	// An order has a quarter of the tiles of the next, and a rim of those that a square field cuts.
	full := area / (PixelAngle(s.Order) * PixelAngle(s.Order) * tilePixels)
	tiles := 0.0
	for order := range s.Order + 1 {
		side := math.Sqrt(math.Ldexp(full, 2*(order-s.Order)))
		tiles += min((side+1)*(side+1), float64(int64(faces)<<(2*order)))
	}
	const allskyTiles = 12
	written := (tiles + allskyTiles) / float64(c.written.Tiles)
	cpu = time.Duration(float64(drawing)*full/filled + float64(writing)*written)
	pictures := c.written.Bytes - c.written.LinearBytes
	return cpu, int64(float64(c.written.LinearBytes)*written + float64(pictures)*full*4/3/filled), nil
}

// middle keeps at most a run of the cells. Being neighbours, they share the pixels that they read, as they will in the job.
func middle(cells []Cell, most int) []Cell {
	return cells[max(len(cells)-most, 0)/2:][:min(most, len(cells))]
}
