package multigrid

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// patch holds the values of a rectangle of cells, by rows.
type patch struct {
	rect   image.Rectangle
	stride int
	values []float32
}

// patchOver lays a patch with no padding over values.
func patchOver(r image.Rectangle, values []float32) patch {
	return patch{r, r.Dx(), values[:r.Dx()*r.Dy()]}
}

func (p patch) offset(x, y int) int { return (y-p.rect.Min.Y)*p.stride + x - p.rect.Min.X }

// run is n cells of a row.
func (p patch) run(x, y, n int) []float32 { return p.values[p.offset(x, y):][:n] }

func (p patch) row(y int) []float32 { return p.run(p.rect.Min.X, y, p.rect.Dx()) }

// part is a rectangle of p, which must hold it.
func (p patch) part(r image.Rectangle) patch {
	return patch{r, p.stride, p.values[p.offset(r.Min.X, r.Min.Y):]}
}

// paste copies the cells of a piece that src holds to their places in p.
func (p patch) paste(from piece, src patch) {
	r := from.cells.Intersect(src.rect)
	if r.Empty() {
		return
	}
	at, next, width := p.offset(from.place(r.Min.X, r.Min.Y)), src.offset(r.Min.X, r.Min.Y), r.Dx()
	// A block's margin is a column or two, for which a call costs more than a loop.
	if from.step == image.Pt(1, 1) && width > 4 {
		planes.CopyRect(planes.Rect{Width: width, Rows: r.Dy(), DstStride: p.stride, SrcStride: src.stride}, p.values[at:], src.values[next:])
		return
	}
	for range r.Dy() {
		for i, v := range src.values[next:][:width] {
			p.values[at+i*from.step.X] = v
		}
		at, next = at+from.step.Y*p.stride, next+src.stride
	}
}

// copyFrom copies the cells that p and src have in common.
func (p patch) copyFrom(src patch) { p.paste(piece{cells: p.rect, step: image.Pt(1, 1)}, src) }

// load fills a window of p, which may reach beyond the grid, from src.
func (p patch) load(g Grid, window image.Rectangle, src patch) {
	for from := range g.pieces(window) {
		p.paste(from, src)
	}
}
