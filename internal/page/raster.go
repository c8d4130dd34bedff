package page

import (
	"image"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/terasweep/terasweep/internal/user/table"
)

// A Raster is a grid of coloured cells: a map, or a histogram of two dimensions. Its chart's axes must have ranges.
type Raster struct {
	X, Y   []float64 // the cells' edges, ascending
	Values []float64 // by rows, from the least Y; NaN is blank
	Z      Axis      // of the colour bar. Values beyond its range take the colour of its end.
	Blank  string    // what a blank cell means, for the legend; may be empty
}

const blankColor = "#ececec"

func (r *Raster) scale() Axis { return r.Z.fit(r.Values, 0) }

// pixelsAlong is about the figure's resolution, or more if the narrowest cell would fall between two pixels.
func pixelsAlong(edges []float64, a Axis, least float64) int {
	const most = 2000
	pixels := least
	for i := 1; i < len(edges); i++ {
		if size := edges[i] - edges[i-1]; size > 0 {
			pixels = max(pixels, (a.Max-a.Min)/size)
		}
	}
	return int(math.Round(min(pixels, most)))
}

// plotter samples the cells, since they may differ in size.
func (r *Raster) plotter(x, y Axis) plot.Plotter {
	width, height := pixelsAlong(r.X, x, 420), pixelsAlong(r.Y, y, 320)
	cellsAlong := func(edges []float64, a Axis, pixels int) (cells []int) {
		for i := range pixels {
			cells = append(cells, sort.SearchFloat64s(edges, a.Min+(a.Max-a.Min)*(float64(i)+0.5)/float64(pixels))-1)
		}
		return cells
	}
	picture, z, across := newShades(width, height), r.scale(), len(r.X)-1
	columns := cellsAlong(r.X, x, width)
	for j, row := range cellsAlong(r.Y, y, height) {
		for i, column := range columns {
			if row >= 0 && row < len(r.Y)-1 && column >= 0 && column < across {
				picture.Pix[(height-1-j)*width+i] = shade(r.Values[row*across+column], z)
			}
		}
	}
	return stretched{picture}
}

// stretched is a picture that fills the frame.
type stretched struct{ picture image.Image }

func (s stretched) Plot(c draw.Canvas, _ *plot.Plot) { c.DrawImage(c.Rectangle, s.picture) }

func newShades(width, height int) *image.Paletted {
	shades := Ramp()
	shades[0] = parseColor(blankColor)
	return image.NewPaletted(image.Rect(0, 0, width, height), shades)
}

func shade(v float64, z Axis) uint8 {
	if !z.shows(v) {
		return 0
	}
	share := (z.clamp(v) - z.Min) / (z.Max - z.Min)
	if z.Log {
		share = math.Log(z.clamp(v)/z.Min) / math.Log(z.Max/z.Min)
	}
	return 1 + uint8(254*share)
}

func (f *figure) addColourBar(r *Raster) {
	const height vg.Length = 68
	bar := newShades(255, 1)
	for i := range bar.Pix {
		bar.Pix[i] = uint8(i + 1)
	}
	z := r.scale()
	p := newPanel(z, Axis{Max: 1}, f.width, height)
	p.HideY()
	p.Add(stretched{bar}, frame{})
	f.panels = append(f.panels, p)
	blank := r.Blank
	if z.Log && slices.ContainsFunc(r.Values, func(v float64) bool { return v <= 0 }) {
		blank = strings.TrimPrefix(blank+", or not positive", ", or ")
	}
	f.legend = append(f.legend, Key{Name: blank, Color: blankColor})
}

// CSV is the values as a matrix, whose headings are the cells' edges.
func (r *Raster) CSV() []byte {
	across := len(r.X) - 1
	header := []string{"y", "y_end"}
	for column := range across {
		header = append(header, "x "+cell(r.X[column])+" to "+cell(r.X[column+1]))
	}
	return csvFile(header, func(w *table.Writer) {
		for row := range len(r.Y) - 1 {
			cells := []string{cell(r.Y[row]), cell(r.Y[row+1])}
			for _, v := range r.Values[row*across:][:across] {
				cells = append(cells, cell(v))
			}
			w.Row(cells...)
		}
	})
}

// ColourBar is the key to a picture file whose colours are those of [Ramp].
func ColourBar(low, high float64, units string) HTML {
	return Markup(`<p class="note">%s<span class="ramp viridis"></span>%s %s</p>`, Significant(low), Significant(high), units)
}
