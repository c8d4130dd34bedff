package coadd

import (
	"context"
	"fmt"
	"image"
	"math"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

const (
	// A cell is cellSide pixels square, of a TOAST grid whose pixels are from 2.4 to 4.8 of a typical frame's.
	cellSide, coarseness = 8, 2.4
	// fewestShared is how many of a cell's pixels two frames must share, for a difference.
	fewestShared = 6
	// mostSamples bounds the memory of the match. Larger stacks get larger cells.
	mostSamples = 1 << 22
)

// A sample is a frame in a cell. A cell's samples come together, with its reference frame first.
type sample struct {
	CellX, CellY int32 // in the strip
	Frame        uint32
	Pixels       int32
	X, Y         float32 // the middle of the cell, in the frame
	// Excess is the median of the frame less the reference, in which the sky itself has dropped out.
	Excess [3]float32
}

func (s *sample) cell() image.Point { return image.Pt(int(s.CellX), int(s.CellY)) }

func (s *Stack) comparisonGrid() toast.Grid {
	var angles []float64
	var area, pixels float64
	for _, f := range s.Frames {
		angles = append(angles, f.Footprint.PixelAngle)
		area += f.Footprint.Area
		pixels += float64(f.Footprint.Width) * float64(f.Footprint.Height)
	}
	cells := min(max(pixels/256, 1<<14), mostSamples)
	finest := max(coarseness*median(angles), math.Sqrt(area/cells)/cellSide)
	grid := toast.Grid{Level: toast.MaxLevel}
	for grid.Level > 1 && grid.PixelAngle() < finest {
		grid.Level--
	}
	return grid
}

// A reach is a tile, and the frames that may have pixels in it.
type reach struct {
	tile    toast.Tile
	sources []int
}

func appendReaches(reaches []reach, grid toast.Grid, sources []reproject.Source, parent reach) []reach {
	if parent.tile.Level == grid.Level {
		return append(reaches, parent)
	}
	for _, child := range parent.tile.Children() {
		if touching := reproject.Touching(nil, grid.Cell(child), sources, parent.sources); len(touching) > 0 {
			reaches = appendReaches(reaches, grid, sources, reach{child, touching})
		}
	}
	return reaches
}

// compare samples all frames in all cells. It returns a key that changes with the samples.
func (s *Stack) compare(ctx context.Context, run *jobs.Run, pool *frames.Pool, grid toast.Grid) (samples []sample, key string, err error) {
	sources, r := s.Sources(pool, grid.PixelAngle()), s.rotation()
	for i := range sources {
		r.turn(&sources[i])
	}
	reaches := appendReaches(nil, grid, sources, reach{sources: s.Every()})
	mosaic := reproject.NewMosaic(sources, grid.PixelAngle(), s.prepare(pool, run.Threads())/2)
	comparers := sync.Pool{New: func() any {
		return &comparer{sources: sources, grid: grid, renderer: mosaic.NewRenderer(), channels: s.Channels()}
	}}
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "compare", Key: jobs.Key(version, grid.Level, s.Channels(), r[2].X, r[2].Y, r[2].Z), FailFast: true, MergeEverywhere: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, r := range reaches {
				q.Add(s.Task(fmt.Sprintf("%d/%d_%d", r.tile.Level, r.tile.Y, r.tile.X), pool, r.sources))
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			c := comparers.Get().(*comparer)
			defer comparers.Put(c)
			if err := pool.Locate(s.InputsOf(reaches[w.Index].sources), w); err != nil {
				return nil, err
			}
			err := c.compareTile(reaches[w.Index])
			return ranks.Encode(c.samples), err
		},
		Merge: func(r jobs.Result) error {
			more, err := ranks.Decode[[]sample](r.Data)
			samples = append(samples, more...)
			return err
		},
	})
	return samples, summary.Key, err
}

// comparer samples one tile at a time.
type comparer struct {
	sources  []reproject.Source
	grid     toast.Grid
	renderer *reproject.Renderer
	channels int

	samples []sample
	middles []toast.Vec // by sample
}

func (c *comparer) compareTile(r reach) error {
	c.samples, c.middles = c.samples[:0], c.middles[:0]
	area, turned := c.grid.StripRect(r.tile)
	patches := c.grid.Cell(r.tile)
	if turned {
		patches = patches.Turned()
	}
	view := reproject.TOASTView(patches, toast.TileSize, r.sources)
	for y := 0; y < toast.TileSize; y += view.PatchRows() {
		for x := 0; x < toast.TileSize; x += reproject.PatchSize {
			patch := image.Rect(x, y, x+reproject.PatchSize, y+view.PatchRows())
			sheets, err := c.renderer.Stack(view, patch)
			if err != nil {
				return err
			}
			const across = reproject.PatchSize / cellSide
			for i := 0; i < across*patch.Dy()/cellSide && len(sheets) > 0; i++ {
				corner := image.Pt(i%across, i/across).Mul(cellSide)
				c.compareCell(sheets, corner.Y*reproject.PatchSize+corner.X, area.Min.Add(patch.Min).Add(corner))
			}
		}
	}
	return c.locate(r.sources)
}

// compareCell takes the index of a cell's first pixel in the sheets, and its place in the strip.
// The reference is the frame that covers most of the cell.
func (c *comparer) compareCell(sheets []reproject.Sheet, first int, corner image.Point) {
	var buffer [cellSide * cellSide]float32
	reference, most := 0, 0
	for i := 0; i < len(sheets) && most < len(buffer)-1; i++ {
		own := sheets[i].Values[0][first:]
		if covered := len(differences(buffer[:], own, own)); covered > most {
			reference, most = i, covered
		}
	}
	if most < fewestShared {
		return
	}
	pixel := c.grid.ToSquare(corner)
	middle := c.grid.Cell(toast.Tile{Level: c.grid.Level + 5, X: pixel.X / cellSide, Y: pixel.Y / cellSide}).Center()
	for k := range sheets {
		i := (reference + k) % len(sheets)
		s := sample{CellX: int32(corner.X / cellSide), CellY: int32(corner.Y / cellSide), Frame: uint32(sheets[i].Source), Pixels: int32(most)}
		for channel := 0; channel < c.channels && i != reference; channel++ {
			shared := differences(buffer[:], sheets[i].Values[channel][first:], sheets[reference].Values[channel][first:])
			if s.Pixels = int32(len(shared)); s.Pixels >= fewestShared {
				s.Excess[channel] = planes.Nth(shared, len(shared)/2)
			}
		}
		if s.Pixels >= fewestShared {
			c.samples, c.middles = append(c.samples, s), append(c.middles, middle)
		}
	}
}

// differences are those of a cell's pixels at which both have data. One is dropped from an even number,
// so that their median is one of them.
func differences(buffer, values, reference []float32) []float32 {
	n := 0
	for y := range cellSide {
		a, b := values[y*reproject.PatchSize:][:cellSide], reference[y*reproject.PatchSize:][:cellSide]
		for x := range cellSide {
			buffer[n] = a[x] - b[x]
			if !planes.IsNaN(buffer[n]) {
				n++
			}
		}
	}
	return buffer[:max(n-1+n%2, 0)]
}

// locate finds the samples in their frames.
func (c *comparer) locate(sources []int) error {
	byFrame := map[int][]int{}
	for i, s := range c.samples {
		byFrame[int(s.Frame)] = append(byFrame[int(s.Frame)], i)
	}
	for _, source := range sources {
		own := byFrame[source]
		directions, points := make([]toast.Vec, len(own)), make([]reproject.Point, len(own))
		for k, i := range own {
			directions[k] = c.middles[i]
		}
		m, release, err := c.sources[source].Open()
		if err != nil {
			return err
		}
		m.ToPixels(directions, points)
		release()
		for k, i := range own {
			c.samples[i].X, c.samples[i].Y = float32(points[k].X), float32(points[k].Y)
		}
	}
	return nil
}
