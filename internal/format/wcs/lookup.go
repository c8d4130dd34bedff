package wcs

import (
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/reproject"
)

// lookup is a distortion given by tables, as in HST's files. A pixel p lies where an undistorted one would at
//
//	d + sip(d) + residual(d),  where d = p + detector(p)
//
// WCSLIB adds the SIP term itself, so it is given the q for which q + sip(q) is that.
type lookup struct {
	detector, residual tablePair
	sip                [2][]sipTerm
	reference          reproject.Point
}

// A tablePair shifts x and y. Either may be nil.
type tablePair [2]*table

type table struct {
	size         image.Point
	values       []float32
	origin, step [2]float64 // the pixel at the first value, and the pixels between values
}

type sipTerm struct {
	p, q        int
	coefficient float64
}

const maxTableValues = 1 << 24

// ReadTables adds the lookup tables that the header names, which are among the given images of its file.
func (w *WCS) ReadTables(h fits.Header, images []*fits.Image) (err error) {
	var l lookup
	for axis := range 2 {
		n := strconv.Itoa(axis + 1)
		if strings.EqualFold(h.Text("CQDIS"+n), "Lookup") {
			return fmt.Errorf("CQDIS%s is a lookup table on sky coordinates, which cannot be applied; fit it with SIP or TPV terms", n)
		}
		if l.detector[axis], err = findTable(h, images, "D2IMDIS"+n, "D2IM"+n, "D2IMARR"); err != nil {
			return err
		}
		if l.residual[axis], err = findTable(h, images, "CPDIS"+n, "DP"+n, "WCSDVARR"); err != nil {
			return err
		}
	}
	if l.detector == (tablePair{}) && l.residual == (tablePair{}) {
		return nil
	}
	plain := Plain(h)
	x, _ := plain.Number("CRPIX1")
	y, _ := plain.Number("CRPIX2")
	l.reference = reproject.Point{X: x - 1, Y: y - 1}
	l.sip = [2][]sipTerm{sipTerms(plain, "A"), sipTerms(plain, "B")}
	w.lookup, w.Amended = &l, true
	return nil
}

func sipTerms(h fits.Header, letter string) (terms []sipTerm) {
	for _, card := range h {
		var t sipTerm
		if _, err := fmt.Sscanf(fits.Keyword(card), letter+"_%d_%d", &t.p, &t.q); err == nil {
			t.coefficient, _ = h.Number(fits.Keyword(card))
			terms = append(terms, t)
		}
	}
	return terms
}

// findTable returns nil if the card kind names no table. The cards called record say which it is.
func findTable(h fits.Header, images []*fits.Image, kind, record, extension string) (*table, error) {
	if !strings.EqualFold(h.Text(kind), "Lookup") {
		return nil, nil
	}
	version := 1.0
	for _, card := range h {
		if text, ok := strings.CutPrefix(fits.Value(card), "EXTVER:"); ok && fits.Keyword(card) == record {
			version, _ = strconv.ParseFloat(strings.TrimSpace(text), 64)
		}
	}
	for _, m := range images {
		if m.Header.Text("EXTNAME") == extension && max(m.Header.Positive("EXTVER"), 1) == version {
			return readTable(m)
		}
	}
	return nil, fmt.Errorf("%s names the distortion table %s,%g, which the file lacks; fetch the whole file, or delete that card", kind, extension, version)
}

func readTable(m *fits.Image) (*table, error) {
	t := &table{}
	t.size.X, t.size.Y = m.Size()
	if m.Channels() != 1 || t.size.X*t.size.Y > maxTableValues {
		return nil, fmt.Errorf("the distortion table in HDU %d has %v values; the limit is one plane of %d", m.HDU, m.Axes, maxTableValues)
	}
	for axis, n := range []string{"1", "2"} {
		pixel, _ := m.Header.Number("CRPIX" + n)
		value, _ := m.Header.Number("CRVAL" + n)
		if t.step[axis], _ = m.Header.Number("CDELT" + n); t.step[axis] == 0 {
			t.step[axis] = 1
		}
		t.origin[axis] = value + (1-pixel)*t.step[axis] - 1
	}
	t.values = make([]float32, t.size.X*t.size.Y)
	return t, m.ReadRect(image.Rectangle{Max: t.size}, t.values)
}

// at interpolates bilinearly, and holds the edge's value beyond it.
func (t *table) at(p reproject.Point) float64 {
	if t == nil || math.IsNaN(p.X+p.Y) {
		return 0
	}
	x := min(max((p.X-t.origin[0])/t.step[0], 0), float64(t.size.X-1))
	y := min(max((p.Y-t.origin[1])/t.step[1], 0), float64(t.size.Y-1))
	along := func(row int) float64 {
		values := t.values[row*t.size.X:][:t.size.X]
		left, right := float64(values[int(x)]), float64(values[int(math.Ceil(x))])
		return left + (right-left)*(x-math.Floor(x))
	}
	below, above := along(int(y)), along(int(math.Ceil(y)))
	return below + (above-below)*(y-math.Floor(y))
}

func (t tablePair) at(p reproject.Point) reproject.Point {
	return reproject.Point{X: t[0].at(p), Y: t[1].at(p)}
}

func (l *lookup) sipAt(p reproject.Point) reproject.Point {
	p = minus(p, l.reference)
	var sums [2]float64
	for axis, terms := range l.sip {
		for _, t := range terms {
			sums[axis] += t.coefficient * math.Pow(p.X, float64(t.p)) * math.Pow(p.Y, float64(t.q))
		}
	}
	return reproject.Point{X: sums[0], Y: sums[1]}
}

func plus(a, b reproject.Point) reproject.Point { return reproject.Point{X: a.X + b.X, Y: a.Y + b.Y} }

// undo finds the p for which p + shift(p) is target. Far off the image a polynomial may have none, and start stands.
func undo(shift func(reproject.Point) reproject.Point, target, start reproject.Point) reproject.Point {
	p := start
	for range 30 {
		next := minus(target, shift(p))
		if math.Hypot(next.X-p.X, next.Y-p.Y) < 1e-5 {
			return next
		}
		p = next
	}
	return start
}

func (l *lookup) bothAt(d reproject.Point) reproject.Point { return plus(l.sipAt(d), l.residual.at(d)) }

// forward gives q for p.
func (l *lookup) forward(p reproject.Point) reproject.Point {
	d := plus(p, l.detector.at(p))
	return undo(l.sipAt, plus(d, l.bothAt(d)), d)
}

// backward gives p for q.
func (l *lookup) backward(q reproject.Point) reproject.Point {
	d := undo(l.bothAt, plus(q, l.sipAt(q)), q)
	return undo(l.detector.at, d, d)
}
