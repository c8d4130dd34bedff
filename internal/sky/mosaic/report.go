package mosaic

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

// A thumbnail is an area of the mosaic, shrunk. Its planes are a sample of the first channel and of the
// depth, and the number of rejected values.
type thumbnail struct {
	Area                    image.Rectangle
	Values, Depth, Rejected []float32
}

// shrinkage is how many pixels make one of a thumbnail, along each side.
func shrinkage(size image.Point) int {
	const side = 400
	return (max(size.X, size.Y) + side - 1) / side
}

func newThumbnail(area image.Rectangle, step int) thumbnail {
	area = image.Rectangle{area.Min.Div(step), area.Max.Add(image.Pt(step-1, step-1)).Div(step)}
	n := area.Dx() * area.Dy()
	return thumbnail{area, make([]float32, n), make([]float32, n), make([]float32, n)}
}

func (t thumbnail) index(x, y int) int { return (y-t.Area.Min.Y)*t.Area.Dx() + x - t.Area.Min.X }

// thumbnailOf samples each square's first pixel, so the thumbnails of all blocks add up to the whole.
func thumbnailOf(b *reproject.Block, size image.Point) thumbnail {
	step := shrinkage(size)
	t, width := newThumbnail(b.Area, step), b.Area.Dx()
	for y := (step - b.Area.Min.Y%step) % step; y < b.Area.Dy(); y += step {
		for x := (step - b.Area.Min.X%step) % step; x < width; x += step {
			at := t.index((b.Area.Min.X+x)/step, (b.Area.Min.Y+y)/step)
			t.Values[at], t.Depth[at] = b.Pixels[y*width+x], b.Depth[y*width+x]
		}
	}
	for i := planes.FirstAbove(b.Rejected, 0); i < len(b.Rejected); i += 1 + planes.FirstAbove(b.Rejected[i+1:], 0) {
		t.Rejected[t.index((b.Area.Min.X+i%width)/step, (b.Area.Min.Y+i/width)/step)] += b.Rejected[i]
	}
	return t
}

type blockSummary struct {
	Tally     reproject.Tally
	Thumbnail thumbnail
}

// A summary is what the report needs of a finished file. Only rank 0's is filled.
type summary struct {
	Tally     reproject.Tally
	Thumbnail thumbnail
	Key       string
	Stamp     stamp
	draft     string
}

func newSummary(size image.Point) summary {
	return summary{Thumbnail: newThumbnail(image.Rectangle{Max: size}, shrinkage(size))}
}

func (s *summary) add(r jobs.Result) error {
	block, err := ranks.Decode[blockSummary](r.Data)
	s.Tally.Add(block.Tally)
	whole, part := s.Thumbnail, block.Thumbnail
	for i := range part.Values {
		at := whole.index(part.Area.Min.X+i%part.Area.Dx(), part.Area.Min.Y+i/part.Area.Dx())
		whole.Values[at] += part.Values[i]
		whole.Depth[at] += part.Depth[i]
		whole.Rejected[at] += part.Rejected[i]
	}
	return err
}

func (s summary) covered() (pixels int64) {
	for _, count := range s.Tally.Depths[min(1, len(s.Tally.Depths)):] {
		pixels += count
	}
	return pixels
}

func (m *Mosaic) report(run *jobs.Run, found summary) error {
	stack := skyreport.Stack{Combine: m.Stack.Combine, Rows: m.Stack.Rows(m.factor), Tally: found.Tally, Unit: m.cards.Text("BUNIT")}
	sections, err := stack.Sections(run.Dir())
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(sections) {
		run.AddOverview(s.Title, s.Body...)
	}
	facts := []page.Fact{{Label: "File", Value: m.Output.Path}, {Label: "Grid", Value: m.Grid.String()}}
	if zeroPoint, known := m.cards.Number("MAGZP"); known {
		facts = append(facts, page.Fact{Label: "Zero point", Value: fmt.Sprintf("%.3f", zeroPoint)})
	}
	t := found.Thumbnail
	run.AddOverview("The mosaic", page.Facts(facts...), page.Grid(
		t.picture(stack.Unit),
		t.chart("Map of the depth", t.Depth, m.Grid.Size, page.Axis{Label: "frames", Max: float64(max(slices.Max(t.Depth), 1))}),
		t.chart("Map of rejected values", t.Rejected, m.Grid.Size, page.Axis{Label: "values in a cell", Max: float64(min(max(slices.Max(t.Rejected), 1), 4))})))
	return nil
}

// picture shows the values in grey, with the last FITS row at the top.
func (t thumbnail) picture(unit string) page.HTML {
	lo, hi := float32(0), float32(0)
	if values := slices.DeleteFunc(slices.Clone(t.Values), planes.IsNaN); len(values) > 0 {
		lo, hi = planes.Nth(values, len(values)/200), planes.Nth(values, len(values)-1-len(values)/200)
	}
	width, height := t.Area.Dx(), t.Area.Dy()
	rows := make([]byte, len(t.Values))
	// A plane of one value has no range, and stays black.
	if stretch, err := tiles.NewStretch("asinh", float64(lo), float64(hi)); err == nil {
		for y := range height {
			stretch.Apply(rows[(height-1-y)*width:][:width], t.Values[y*width:][:width])
		}
	}
	caption := strings.TrimSpace(fmt.Sprintf("Values, asinh from %.4g (black) to %.4g (white) %s", lo, hi, unit))
	png := new(fastpng.Compressor).Encode(nil, fastpng.Shape{Width: width, Height: height, Channels: 1}, rows)
	return page.Markup(`<div class="enlarged">%s</div>`, page.Image(caption, png))
}

// chart maps a plane of counts over the pixels of a mosaic of some size.
func (t thumbnail) chart(title string, plane []float32, size image.Point, counts page.Axis) page.HTML {
	counts.Whole = true
	raster := &page.Raster{X: cellEdges(size.X, shrinkage(size)), Y: cellEdges(size.Y, shrinkage(size)), Z: counts, Blank: "no data"}
	for i, count := range plane {
		if t.Depth[i] == 0 && count == 0 {
			count = planes.NaN
		}
		raster.Values = append(raster.Values, float64(count))
	}
	return page.Chart{
		Title: title, Raster: raster, Aspect: float64(size.Y) / float64(size.X),
		X: page.Axis{Label: "x (pixels)", Whole: true, Min: 0.5, Max: float64(size.X) + 0.5},
		Y: page.Axis{Label: "y (pixels)", Whole: true, Min: 0.5, Max: float64(size.Y) + 0.5},
	}.HTML()
}

// cellEdges count pixels as FITS does, with the first one's centre at 1.
func cellEdges(pixels, step int) (edges []float64) {
	for first := 0; first < pixels; first += step {
		edges = append(edges, float64(first)+0.5)
	}
	return append(edges, float64(pixels)+0.5)
}
