package page

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func (f figure) pdf() []byte {
	height := f.height()
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: f.width.Points(), Ht: height.Points()}})
	doc.SetCreationDate(time.Unix(0, 0).UTC()) // the same figure is the same bytes
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddPage()
	f.draw(draw.NewCanvas(&pdfCanvas{doc: doc, height: height}, f.width, height))
	var content bytes.Buffer
	_ = doc.Output(&content) // cannot fail in memory
	return content.Bytes()
}

// pdfCanvas is a vg.Canvas. The library's own garbles Greek letters, and puts a whole font in every file.
type pdfCanvas struct {
	doc      *fpdf.Fpdf
	height   vg.Length
	pictures int
}

// xy turns a point into fpdf's coordinates, which run from the top.
func (c *pdfCanvas) xy(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(width.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	var dashes []float64
	for _, length := range pattern {
		dashes = append(dashes, length.Points())
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	rgba := color.NRGBAModel.Convert(ink).(color.NRGBA)
	r, g, b := int(rgba.R), int(rgba.G), int(rgba.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(rgba.A)/255, "Normal")
}

func (c *pdfCanvas) Push() { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()  { c.doc.TransformEnd() }

func (c *pdfCanvas) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Stroke(path vg.Path) { c.paint(path, "D") }
func (c *pdfCanvas) Fill(path vg.Path)   { c.paint(path, "F") }

// paint knows the straight lines of which all figures are made.
func (c *pdfCanvas) paint(path vg.Path, operation string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.xy(part.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.LineTo(c.xy(part.Pos))
		}
	}
	c.doc.DrawPath(operation)
}

// FillString uses Helvetica, which every reader has and whose widths are those of Liberation Sans. Other
// letters take a subset of that font.
func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	family := "Helvetica"
	if western, err := charmap.Windows1252.NewEncoder().String(text); err == nil {
		text = western
	} else {
		family, text = "Liberation", strings.Map(withinBasicPlane, text)
		c.doc.AddUTF8FontFromBytes(family, "", bytes.Clone(liberationsansregular.TTF)) // fpdf writes into it
	}
	c.doc.SetFont(family, "", face.Font.Size.Points())
	x, y := c.xy(at)
	c.doc.Text(x, y, text)
}

// withinBasicPlane replaces the letters that fpdf cannot encode.
func withinBasicPlane(r rune) rune {
	if r >= 0xFFFD {
		return '?'
	}
	return r
}

func (c *pdfCanvas) DrawImage(area vg.Rectangle, picture image.Image) {
	var content bytes.Buffer
	_ = png.Encode(&content, picture) // cannot fail in memory
	c.pictures++
	name, options := strconv.Itoa(c.pictures), fpdf.ImageOptions{ImageType: "png"}
	c.doc.RegisterImageOptionsReader(name, options, &content)
	x, y := c.xy(vg.Point{X: area.Min.X, Y: area.Max.Y})
	c.doc.ImageOptions(name, x, y, area.Size().X.Points(), area.Size().Y.Points(), false, options, 0, "")
}
