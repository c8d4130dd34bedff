package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/terasweep/terasweep/internal/user/table"
)

// A figure of chartWidth keeps its labels above 9 pixels on a screen of 390.
const (
	chartWidth vg.Length = 480
	margin     vg.Length = 10
	lineHeight vg.Length = 18
)

// A figure is plots, one under another, between a title and a legend. It is drawn on white, as for a paper.
type figure struct {
	title  string
	width  vg.Length
	panels []panel
	legend []Key
	tips   *tips
}

type panel struct {
	*plot.Plot
	height vg.Length
}

func newPanel(x, y Axis, width, height vg.Length) panel {
	p := plot.New()
	p.BackgroundColor = nil
	x.apply(&p.X, int(width/72))
	y.apply(&p.Y, max(4, int(height/36)))
	p.X.Label.Text, p.Y.Label.Text = axisLabel(x.Label, chartWidth*3/4), axisLabel(y.Label, max(height-2*lineHeight, 140))
	return panel{p, height + lineHeight*vg.Length(strings.Count(p.X.Label.Text, "\n"))}
}

// A Key is one entry of a legend.
type Key struct {
	Name, Color string
	mark        func(c draw.Canvas) // nil for a square of the colour
}

// tips are the labels that show under the pointer.
type tips []tip

type tip struct {
	area  vg.Rectangle
	label string
}

func (t *tips) add(area vg.Rectangle, label string) {
	if label != "" {
		*t = append(*t, tip{area, label})
	}
}

func (f figure) titleLines() []string { return wrap(f.title, titleFont, f.width-2*margin) }

const markWidth vg.Length = 24

// legendRows wraps the keys that have names. A name that is too long for a row goes on in the next.
func (f figure) legendRows() (rows [][]Key) {
	var used vg.Length
	for _, key := range f.legend {
		lines := wrap(key.Name, labelFont, f.width-2*margin-markWidth)
		for i, line := range lines {
			if key.Name = line; i > 0 {
				key.mark = func(draw.Canvas) {}
			}
			if used += key.width(); len(rows) == 0 || used > f.width-margin || len(lines) > 1 {
				rows, used = append(rows, nil), key.width()
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], key)
		}
	}
	return rows
}

func (k Key) width() vg.Length {
	return markWidth + roomFor(k.Name, labelFont) + margin
}

func (k Key) draw(c draw.Canvas, at vg.Point) {
	c.Rectangle = vg.Rectangle{Min: at.Sub(vg.Point{Y: 6}), Max: at.Add(vg.Point{X: markWidth - 6, Y: 6})}
	if k.mark != nil {
		k.mark(c)
	} else {
		c.SetColor(parseColor(k.Color))
		c.Fill(c.Path())
	}
	c.FillText(textStyle(labelFont), at.Add(vg.Point{X: markWidth, Y: 1}), k.Name)
}

func (f figure) height() vg.Length {
	height := margin + lineHeight*vg.Length(len(f.titleLines())+len(f.legendRows())) + margin
	for _, p := range f.panels {
		height += p.height
	}
	return height
}

func (f figure) draw(sheet draw.Canvas) {
	*f.tips = nil
	sheet.SetColor(color.White)
	sheet.Fill(sheet.Path())
	top := sheet.Max.Y - margin/2
	for _, line := range f.titleLines() {
		sheet.FillText(textStyle(titleFont), vg.Point{X: margin, Y: top - lineHeight/2}, line)
		top -= lineHeight
	}
	for _, area := range f.alignPanels(sheet, top) {
		area.plot.Draw(area.canvas)
		top = area.canvas.Min.Y
	}
	top -= margin
	for _, row := range f.legendRows() {
		at := vg.Point{X: margin, Y: top - lineHeight/2}
		for _, key := range row {
			key.draw(sheet, at)
			at.X += key.width()
		}
		top -= lineHeight
	}
}

type placedPlot struct {
	plot   *plot.Plot
	canvas draw.Canvas
}

// alignPanels stacks the panels from top down, so that their data start and end one under another.
func (f figure) alignPanels(sheet draw.Canvas, top vg.Length) []placedPlot {
	placed := make([]placedPlot, len(f.panels))
	frames := make([]vg.Rectangle, len(f.panels))
	left, right := vg.Length(0), f.width
	for i, p := range f.panels {
		c := sheet
		c.Rectangle = vg.Rectangle{Min: vg.Point{X: margin, Y: top - p.height}, Max: vg.Point{X: f.width - margin, Y: top - margin/2}}
		placed[i], frames[i] = placedPlot{p.Plot, c}, p.DataCanvas(c).Rectangle
		left, right = max(left, frames[i].Min.X), min(right, frames[i].Max.X)
		top -= p.height
	}
	for i, frame := range frames {
		placed[i].canvas = draw.Crop(placed[i].canvas, left-frame.Min.X, right-frame.Max.X, 0, 0)
	}
	return placed
}

// The library names a font that few readers have, in every label, and calls its PNG pictures JPEG.
var tidySVG = strings.NewReplacer(
	"\n\tstyle=\"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", ` style="`,
	`xlink:href="data:image/jpg`, `preserveAspectRatio="none" xlink:href="data:image/png`)

func (f figure) svg() HTML {
	height := f.height()
	canvas := vgsvg.New(f.width, height)
	f.draw(draw.New(canvas))
	var document strings.Builder
	_, _ = canvas.WriteTo(&document) // cannot fail in memory
	_, shapes, _ := strings.Cut(document.String(), "<g ")
	shapes = "<g " + strings.TrimSuffix(shapes, "</svg>\n")

	var b builder
	b.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" role="img" aria-label="%s" `+
		`width="%.0f" height="%.0f" viewBox="0 0 %.0[2]f %.0[3]f" font-family="Liberation Sans,Arial,Helvetica,sans-serif">`,
		legible(f.title), f.width, height)
	b.printf(`%s<g fill-opacity="0">`, HTML(tidySVG.Replace(shapes)))
	for _, tip := range *f.tips {
		size := tip.area.Size()
		b.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>%s</title></rect>`,
			tip.area.Min.X, height-tip.area.Max.Y, size.X, size.Y, legible(tip.label))
	}
	b.printf("</g></svg>")
	return b.html()
}

// saveSVG saves the picture that is in the page, which then need not hold it twice.
const saveSVG = `this.href='data:image/svg+xml,'+encodeURIComponent(new XMLSerializer().serializeToString(this.closest('figure').firstChild))`

// ChartScriptSource lets charts work under a Content-Security-Policy that allows no other inline script.
func ChartScriptSource() string {
	hash := sha256.Sum256([]byte(saveSVG))
	return "'unsafe-hashes' 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// html is the pictures, the first of which is this figure's, over links that save it. numbers is the address of its CSV file.
func (f figure) html(class string, pictures HTML, numbers string) HTML {
	name := strings.Join(strings.FieldsFunc(f.title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
	name = cmp.Or(name, "chart")
	return Markup(`<figure class="%s">%s<figcaption class="save">Save as<a download="%s.svg" href="#" onclick="%s">SVG</a>`+
		`<a download="%[3]s.pdf" href="%[5]s">PDF</a><a download="%[3]s.csv" href="%[6]s">CSV</a></figcaption></figure>`,
		class, pictures, name, saveSVG, DataURL("application/pdf", f.pdf()), numbers)
}

// csvURL is an address that holds a table.
func csvURL(header []string, rows func(w *table.Writer)) string {
	return DataURL("text/csv", csvFile(header, rows))
}

func csvFile(header []string, rows func(w *table.Writer)) []byte {
	var content bytes.Buffer
	w := table.NewWriter(&content, header...)
	rows(w)
	_ = w.Flush() // cannot fail in memory
	return content.Bytes()
}
