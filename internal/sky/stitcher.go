package sky

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// stitchedUnit is what a stitch task reports.
type stitchedUnit struct {
	Cover   tiles.Cover
	Samples stitched.Samples
	Marks   stitched.Marks
	Tally   reproject.Tally `json:",omitzero"`
}

// addTo must be called in Z order.
func (u stitchedUnit) addTo(r *stitched.Record) {
	r.Cover.Extend(u.Cover)
	r.Tally.Add(u.Tally)
	r.Samples, r.Marks = append(r.Samples, u.Samples...), append(r.Marks, u.Marks...)
}

// stitcher stitches tiles of the array, one at a time.
type stitcher struct {
	plan     *plan
	array    tiles.Array
	folder   stitched.Folder
	renderer *reproject.Renderer
	writer   *tiles.Writer
	canvas   reproject.Canvas
	seams    seamFinder

	unit     unit
	views    map[toast.Tile]*reproject.View
	coverage []seamless.Coverage
	result   stitchedUnit
}

func newStitcher(p *plan, mosaic *reproject.Mosaic, folder stitched.Folder, overlap bool) *stitcher {
	store := p.store
	store.Dir = folder.StoreDir()
	side := store.Array.ChunkSide()
	s := &stitcher{plan: p, array: store.Array, folder: folder, renderer: mosaic.NewRenderer(), writer: store.NewWriter(),
		canvas: mosaic.NewCanvas(side), views: map[toast.Tile]*reproject.View{}}
	s.seams = seamFinder{array: store.Array, channels: store.Channels, overlap: overlap,
		renderer: s.renderer, viewOf: s.viewOf, beyond: mosaic.NewCanvas(side)}
	return s
}

// stitch writes the unit's shards and edges. It may be a part of a tile, which then holds only that.
func (s *stitcher) stitch(ctx context.Context, u unit) (stitchedUnit, error) {
	s.unit, s.coverage, s.seams.edges = u, s.coverage[:0], s.seams.edges[:0]
	s.result = stitchedUnit{Cover: tiles.Cover{Level: s.array.ChunkLevel()}}
	clear(s.views)
	chunks := []unit{u}
	for range s.array.ChunkLevel() - u.tile.Level {
		chunks = s.plan.children(s.array.Grid, chunks)
	}
	var err error
	for i := 0; i < len(chunks) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), s.stitchChunk(chunks[i].tile))
	}
	s.result.Tally = s.renderer.TakeTally()
	err = s.writer.Finish(u.tile, err)
	if err != nil || len(s.coverage) == 0 {
		return s.result, err
	}
	s.markSeams()
	return s.result, seamless.WriteTile(s.folder.EdgesPath(s.array, u.tile), s.plan.store.Channels, s.seams.edges, s.coverage)
}

// viewOf gives a chunk as it lies in the strip.
func (s *stitcher) viewOf(chunk toast.Tile) *reproject.View {
	if s.views[chunk] == nil {
		cell := s.array.Grid.Cell(chunk)
		candidates := reproject.Touching(nil, cell, s.plan.sources, s.unit.candidates)
		if _, turned := s.array.Grid.StripRect(chunk); turned {
			cell = cell.Turned()
		}
		s.views[chunk] = reproject.TOASTView(cell, s.array.ChunkSide(), candidates)
	}
	return s.views[chunk]
}

func (s *stitcher) stitchChunk(chunk toast.Tile) error {
	area, _ := s.array.Grid.StripRect(chunk)
	view := s.viewOf(chunk)
	if err := s.renderer.Draw(view, area.Sub(area.Min), s.canvas); err != nil {
		return err
	}
	if !s.countCoverage(area.Min) {
		return nil
	}
	s.result.Cover.Add(chunk)
	s.takeSamples(area)
	if len(s.unit.candidates) > 1 && s.plan.stack == nil {
		if err := s.seams.find(drawn{view, s.canvas, area}); err != nil {
			return err
		}
	}
	return s.writer.Add(chunk, tiles.Chunk{Pixels: s.canvas.Pixels, Labels: s.canvas.Labels})
}

// countCoverage reports whether the chunk on the canvas has any data.
func (s *stitcher) countCoverage(corner image.Point) bool {
	first := len(s.coverage)
	for start, end := range stitched.Runs(s.canvas.Labels) {
		label := s.canvas.Labels[start]
		if label == 0 {
			continue
		}
		i := first + slices.IndexFunc(s.coverage[first:], func(c seamless.Coverage) bool { return c.Label == label })
		if i < first {
			i, s.coverage = len(s.coverage), append(s.coverage, seamless.Coverage{X: int32(corner.X), Y: int32(corner.Y), Label: label})
		}
		s.coverage[i].Pixels += uint32(end - start)
	}
	return len(s.coverage) > first
}

func (s *stitcher) takeSamples(area image.Rectangle) {
	step, size := s.plan.sampleStep, len(s.canvas.Labels)
	values := make([]float32, s.plan.store.Channels)
	for y := -area.Min.Y & (step - 1); y < area.Dy(); y += step {
		for x := -area.Min.X & (step - 1); x < area.Dx(); x += step {
			if at := y*area.Dx() + x; s.canvas.Labels[at] != 0 {
				for c := range values {
					values[c] = s.canvas.Pixels[c*size+at]
				}
				s.result.Samples.Add(s.canvas.Labels[at], values)
			}
		}
	}
}

func (s *stitcher) markSeams() {
	marked := map[image.Point]bool{}
	for _, e := range s.seams.edges {
		at := s.array.Grid.ToSquare(image.Pt(int(e.X), int(e.Y))).Div(1 << (s.array.Grid.Level - s.plan.previewLevel))
		if !marked[at] {
			marked[at] = true
			s.result.Marks.Add(at)
		}
	}
}
