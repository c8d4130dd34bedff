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

// stitcher stitches tiles of the array, one at a time. With no store to fill, it draws only where seams run.
type stitcher struct {
	layout
	array    tiles.Array
	drawing  *stitched.Drawing
	renderer *reproject.Renderer
	writer   *tiles.Writer // nil without a store
	canvas   reproject.Canvas
	seams    seamFinder

	unit     unit
	views    map[toast.Tile]*reproject.View
	coverage []seamless.Coverage
	result   stitchedUnit
}

func newStitcher(p *plan, drawing *stitched.Drawing, overlap bool) *stitcher {
	mosaic, side := drawing.Mosaic(), p.Store.Array.ChunkSide()
	s := &stitcher{layout: p.layout, array: p.Store.Array, drawing: drawing, renderer: mosaic.NewRenderer(),
		canvas: mosaic.NewCanvas(side), views: map[toast.Tile]*reproject.View{}}
	if p.keep {
		s.writer = p.Store.NewWriter()
	}
	s.seams = seamFinder{array: s.array, channels: p.Store.Channels, overlap: overlap,
		renderer: s.renderer, viewOf: s.viewOf, beyond: mosaic.NewCanvas(side)}
	return s
}

// stitch writes the unit's files at the paths, which stand for its unitFiles. It may be a part of a tile, which then holds only that.
func (s *stitcher) stitch(ctx context.Context, u unit, paths []string) (stitchedUnit, error) {
	s.unit, s.coverage, s.seams.edges = u, s.coverage[:0], s.seams.edges[:0]
	s.result = stitchedUnit{Cover: tiles.Cover{Level: s.array.ChunkLevel()}}
	clear(s.views)
	if s.writer != nil {
		s.writer.Paths = func(toast.Tile) (pixels, labels string) { return paths[0], paths[1] }
	}
	err := s.stitchUnder(ctx, u)
	if tally := s.renderer.TakeTally(); s.writer != nil {
		s.result.Tally = tally
		err = s.writer.Finish(u.tile, err)
	}
	if err != nil || len(s.coverage) == 0 {
		return s.result, err
	}
	s.markSeams()
	return s.result, seamless.WriteTile(paths[len(paths)-1], s.Store.Channels, s.seams.edges, s.coverage)
}

func (s *stitcher) stitchUnder(ctx context.Context, u unit) (err error) {
	if u.tile.Level == s.array.ChunkLevel() {
		return cmp.Or(ctx.Err(), s.stitchChunk(u.tile))
	}
	for _, child := range u.tile.Children() {
		if candidates := s.drawing.Among(u.candidates, child); len(candidates) > 0 && err == nil {
			err = s.stitchUnder(ctx, unit{child, candidates})
		}
	}
	return err
}

func (s *stitcher) viewOf(chunk toast.Tile) *reproject.View {
	if s.views[chunk] == nil {
		s.views[chunk] = s.drawing.View(chunk, s.unit.candidates)
	}
	return s.views[chunk]
}

func (s *stitcher) stitchChunk(tile toast.Tile) (err error) {
	chunk := &drawn{view: s.viewOf(tile), canvas: s.canvas}
	chunk.area, _ = s.array.Grid.StripRect(tile)
	chunk.labelled = chunk.area.Sub(chunk.area.Min)
	if s.writer != nil {
		err = s.renderer.Draw(chunk.view, chunk.labelled, s.canvas)
	} else {
		chunk.undrawn, err = s.renderer.Label(chunk.view, chunk.labelled, s.canvas)
	}
	if err != nil || !s.countCoverage(chunk.area.Min) {
		return err
	}
	s.result.Cover.Add(tile)
	if err := s.takeSamples(chunk); err != nil {
		return err
	}
	if len(s.unit.candidates) > 1 && s.drawing.Seamed() {
		err = s.seams.find(chunk)
	}
	if err != nil || s.writer == nil {
		return err
	}
	return s.writer.Add(tile, tiles.Chunk{Pixels: s.canvas.Pixels, Labels: s.canvas.Labels})
}

// countCoverage reports whether the chunk on the canvas has any data. Of a co-add without a store it counts only
// the patches that were drawn, which is enough for a sky that has no seams to solve.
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

// sampled lists the columns or rows of a chunk, from a start in the strip, on which samples lie. Where they are sparse
// they come in clusters of 8 x 8 within a patch, so that few patches need drawing for them.
func (s *stitcher) sampled(start int) (at []int) {
	const cluster = 8
	period, count := s.SampleStep, 1
	if period >= reproject.PatchSize {
		period, count = cluster*period, cluster
	}
	for first := -start & (period - 1); first < s.array.ChunkSide(); first += period {
		for i := range count {
			at = append(at, first+i*reproject.PatchSize/cluster)
		}
	}
	return at
}

func (s *stitcher) takeSamples(chunk *drawn) error {
	values, columns := make([]float32, s.Store.Channels), s.sampled(chunk.area.Min.X)
	for _, y := range s.sampled(chunk.area.Min.Y) {
		for _, x := range columns {
			p := image.Pt(x, y)
			if err := chunk.reveal(s.renderer, p); err != nil {
				return err
			}
			if label := s.canvas.Labels[chunk.index(p)]; label != 0 {
				for c := range values {
					values[c] = chunk.value(p, c)
				}
				s.result.Samples.Add(label, values)
			}
		}
	}
	return nil
}

func (s *stitcher) markSeams() {
	marked := map[image.Point]bool{}
	for _, e := range s.seams.edges {
		at := s.array.Grid.ToSquare(image.Pt(int(e.X), int(e.Y))).Div(1 << (s.array.Grid.Level - s.PreviewLevel))
		if !marked[at] {
			marked[at] = true
			s.result.Marks.Add(at)
		}
	}
}
