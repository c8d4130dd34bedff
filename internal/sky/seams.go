package sky

import (
	"cmp"
	"image"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// drawn is a chunk on a canvas.
type drawn struct {
	view   *reproject.View
	canvas reproject.Canvas
	area   image.Rectangle // in the strip
	// labelled is the part of the canvas that has its labels. Some of its pixels may be undrawn.
	labelled image.Rectangle
	undrawn  reproject.Undrawn
}

// reveal makes sure that a pixel has its value.
func (d *drawn) reveal(r *reproject.Renderer, p image.Point) error {
	return r.Reveal(d.view, d.labelled, d.canvas, &d.undrawn, p)
}

func (d *drawn) index(p image.Point) int { return p.Y*d.area.Dx() + p.X }

func (d *drawn) value(p image.Point, channel int) float32 {
	return d.canvas.Pixels[channel*len(d.canvas.Labels)+d.index(p)]
}

// seamFinder lists the pairs of neighbouring pixels that come from different sources. It labels the line
// of pixels beyond a chunk's border itself, so that no task waits for another.
type seamFinder struct {
	array    tiles.Array
	channels int
	overlap  bool
	renderer *reproject.Renderer
	viewOf   func(toast.Tile) *reproject.View
	beyond   reproject.Canvas

	edges []gradient.Edge
	// For the edges not yet measured: the source of each end, asked about the other end.
	nearProbes, farProbes []reproject.Probe
}

// find adds the edges that lead right or down from the chunk, or up over the fold.
func (f *seamFinder) find(chunk *drawn) error {
	side, labels := chunk.area.Dx(), chunk.canvas.Labels
	for y := 0; y < side && (y > 0 || planes.RunLength(labels) < len(labels)); y++ {
		row := labels[y*side:][:side]
		for _, end := range stitched.Runs(row) {
			if end < side {
				f.consider(chunk, chunk, image.Pt(end-1, y), image.Pt(end, y), gradient.Right)
			}
		}
		if y+1 == side || slices.Equal(row, labels[(y+1)*side:][:side]) {
			continue
		}
		for x, below := range labels[(y+1)*side:][:side] {
			if below != row[x] {
				f.consider(chunk, chunk, image.Pt(x, y), image.Pt(x, y+1), gradient.Down)
			}
		}
	}
	err := f.measure(chunk, chunk)
	if err == nil {
		err = f.cross(chunk, image.Pt(side-1, 0), image.Pt(1, 0), gradient.Right)
	}
	if err == nil {
		err = f.cross(chunk, image.Pt(0, side-1), image.Pt(0, 1), gradient.Down)
	}
	if err == nil && chunk.area.Min.Y == 0 {
		err = f.cross(chunk, image.Pt(0, 0), image.Pt(0, -1), gradient.Up)
	}
	return err
}

// cross adds the edges that step over one side of the chunk, whose first pixel is start.
func (f *seamFinder) cross(near *drawn, start, step image.Point, direction gradient.Direction) (err error) {
	grid, side := f.array.Grid, near.area.Dx()
	along := image.Pt(step.Y*step.Y, step.X)
	straight := near.area.Min.Add(start).Add(step)
	first, last := grid.Fold(straight), grid.Fold(straight.Add(along.Mul(side-1)))
	if folded := first.Y != straight.Y; folded && first.X < near.area.Min.X {
		return nil // the chunk at the other end lists these
	}
	neighbour := grid.TileAt(f.array.ChunkLevel(), first)
	far := &drawn{view: f.viewOf(neighbour), canvas: f.beyond}
	far.area, _ = grid.StripRect(neighbour)
	far.labelled = image.Rectangle{first, last}.Canon().Sub(far.area.Min)
	far.labelled.Max = far.labelled.Max.Add(image.Pt(1, 1))
	if far.undrawn, err = f.renderer.Label(far.view, far.labelled, far.canvas); err != nil {
		return err
	}
	for i := range side {
		offset := along.Mul(i)
		f.consider(near, far, start.Add(offset), grid.Fold(straight.Add(offset)).Sub(far.area.Min), direction)
	}
	return f.measure(near, far)
}

func (f *seamFinder) consider(near, far *drawn, p, q image.Point, direction gradient.Direction) {
	from, to := near.canvas.Labels[near.index(p)], far.canvas.Labels[far.index(q)]
	if from == to || from == 0 || to == 0 {
		return
	}
	at := near.area.Min.Add(p)
	f.edges = append(f.edges, gradient.Edge{X: int32(at.X), Y: int32(at.Y), From: from, To: to, Dir: direction})
	f.nearProbes = append(f.nearProbes, reproject.Probe{Source: int(to) - 1, At: p})
	f.farProbes = append(f.farProbes, reproject.Probe{Source: int(from) - 1, At: q})
}

// measure sets the jumps of the latest edges: the sources' difference at the ends that both cover,
// or else the step between the two pixels.
func (f *seamFinder) measure(near, far *drawn) error {
	edges, atP, atQ := f.edges[len(f.edges)-len(f.nearProbes):], f.nearProbes, f.farProbes
	f.nearProbes, f.farProbes = atP[:0], atQ[:0]
	if f.overlap {
		if err := f.renderer.Sample(near.view, atP); err != nil {
			return err
		}
		if err := f.renderer.Sample(far.view, atQ); err != nil {
			return err
		}
	}
	for i := range edges {
		if err := cmp.Or(near.reveal(f.renderer, atP[i].At), far.reveal(f.renderer, atQ[i].At)); err != nil {
			return err
		}
		bothAtP, bothAtQ := f.overlap && !planes.IsNaN(atP[i].Value[0]), f.overlap && !planes.IsNaN(atQ[i].Value[0])
		edges[i].Overlap = bothAtP || bothAtQ
		for c := range f.channels {
			p, q := near.value(atP[i].At, c), far.value(atQ[i].At, c)
			switch jump := &edges[i].Jump[c]; {
			case bothAtP && bothAtQ:
				*jump = ((atP[i].Value[c] - p) + (q - atQ[i].Value[c])) / 2
			case bothAtP:
				*jump = atP[i].Value[c] - p
			case bothAtQ:
				*jump = q - atQ[i].Value[c]
			default:
				*jump = q - p
			}
		}
	}
	return nil
}
