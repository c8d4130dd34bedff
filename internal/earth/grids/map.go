package grids

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/internal/user/say"
)

// Limits on a map.
const (
	MaxSide  = lookSide * SmallBlock
	MaxCells = 1 << 36
)

// lookSide is the most pixels along a quick look.
const lookSide = 512

// farFromUse is how many degrees from its area of use a system is still taken to be meant.
const farFromUse = 30

// A Map is a north-up grid of cells in some system.
type Map struct {
	CRS           *proj.CRS
	Cols, Rows    int     // 0 until it has bounds
	Left, Top     float64 // the outer corner
	Width, Height float64 // of a cell
	// Latitudes are those of the rows' centres if they are uneven, as a Gaussian grid's are. Height is then the mean.
	Latitudes []float64 `json:",omitempty"`
}

func (m *Map) String() string {
	cell := fmt.Sprintf("%.6g", m.Width)
	if height := fmt.Sprintf("%.6g", m.Height); height != cell {
		cell += " by " + height
	}
	return fmt.Sprintf("%s by %s cells of %s %s in %s, within %.10g,%.10g,%.10g,%.10g", say.Count(m.Cols), say.Count(m.Rows), cell, m.CRS.Unit(), m.CRS.Name,
		m.Left, m.Top-float64(m.Rows)*m.Height, m.Left+float64(m.Cols)*m.Width, m.Top)
}

// A Setting is an error in one of the settings crs, resolution and bounds.
type Setting struct {
	Name string
	error
}

// NewMap reads the settings as users type them. Without bounds, the map needs [Map.Fit].
func NewMap(crs, resolution, bounds string) (*Map, *Setting) {
	if crs == "" {
		return nil, &Setting{"crs", errors.New("a resolution or bounds need their system, such as EPSG:4326")}
	}
	system, err := proj.Parse(crs)
	if err == nil {
		_, err = system.Projection()
	}
	if err != nil {
		return nil, &Setting{"crs", err}
	}
	m := &Map{CRS: system}
	if err := m.setResolution(resolution); err != nil {
		return nil, &Setting{"resolution", err}
	}
	if bounds != "" {
		if err := m.setBounds(bounds); err != nil {
			return nil, &Setting{"bounds", err}
		}
	}
	return m, nil
}

// numbers is nil if any word is not one.
func numbers(text string) (list []float64) {
	for _, word := range strings.FieldsFunc(strings.ReplaceAll(text, "−", "-"), func(r rune) bool { return strings.ContainsRune(",; []()", r) }) {
		v, err := strconv.ParseFloat(word, 64)
		if err != nil || v-v != 0 {
			return nil
		}
		list = append(list, v)
	}
	return list
}

func (m *Map) setResolution(text string) error {
	const widestDegrees = 10
	sides := numbers(text)
	if len(sides) < 1 || len(sides) > 2 || min(sides[0], sides[len(sides)-1]) <= 0 {
		return fmt.Errorf("give the side of a cell in %s, the unit of %s, as a number above 0 with a decimal point", m.CRS.Unit(), m.CRS.Name)
	}
	m.Width, m.Height = sides[0], sides[len(sides)-1]
	if m.CRS.Geographic && max(m.Width, m.Height) > widestDegrees {
		return fmt.Errorf("%s is in degrees, and %s looks like metres; %.3g degrees are about that long", m.CRS.Name, text, m.Width/m.CRS.Metres)
	}
	return nil
}

func (m *Map) setBounds(text string) error {
	b := numbers(text)
	if len(b) != 4 {
		return errors.New("give four numbers, XMIN,YMIN,XMAX,YMAX, with decimal points")
	}
	left, bottom, right, top := b[0], b[1], b[2], b[3]
	x, y := max(math.Abs(left), math.Abs(right)), max(math.Abs(bottom), math.Abs(top))
	switch geographic := m.CRS.Geographic; {
	case geographic && max(x, y) > 720:
		return fmt.Errorf("%s is in degrees, and these look like metres", m.CRS.Name)
	case !geographic && m.CRS.Metres < 10 && max(x, y) <= 360:
		return fmt.Errorf("%s is in %s, and these look like degrees; convert them, or leave them out", m.CRS.Name, m.CRS.Unit())
	case geographic && y > 90+m.Height:
		return errors.New("a latitude is beyond 90; the order is west, south, east, north, with longitude first")
	case geographic && left > right && bottom < top:
		return fmt.Errorf("XMIN is above XMAX; the order is XMIN,YMIN,XMAX,YMAX, and to cross the antimeridian give %g,%g,%g,%g", left, bottom, right+360, top)
	case left >= right || bottom >= top:
		return errors.New("a minimum is not below its maximum; the order is XMIN,YMIN,XMAX,YMAX")
	case geographic && right-left > 360+m.Width:
		return errors.New("they span more than 360 degrees of longitude")
	case right-left < m.Width/2 || top-bottom < m.Height/2:
		return fmt.Errorf("they hold less than one cell; bounds and resolution are both in %s", m.CRS.Unit())
	}
	if err := m.place(left, top, math.Round((right-left)/m.Width), math.Round((top-bottom)/m.Height)); err != nil {
		return err
	}
	w, err := Grid{Tile: Whole, Map: m}.Window()
	if err != nil {
		return err
	}
	lons, lats := w.Lattice(33)
	for i := range lons {
		if m.CRS.Near(lons[i], lats[i], farFromUse) {
			return nil
		}
	}
	return fmt.Errorf("they lie far from where %s is used; give x before y, in %s", m.CRS.Name, m.CRS.Unit())
}

func (m *Map) place(left, top, cols, rows float64) error {
	if !(max(cols, rows) <= MaxSide && cols*rows <= MaxCells) {
		return fmt.Errorf("the map would have %.0f by %.0f cells, over the limit of %s along a side and %s in all; %s", cols, rows, say.Count(MaxSide), say.Count(MaxCells), m.unitHint())
	}
	m.Left, m.Top, m.Cols, m.Rows = left, top, int(cols), int(rows)
	return nil
}

func (m *Map) unitHint() string {
	return fmt.Sprintf("its resolution is in %s, so a cell is %.3g m high", m.CRS.Unit(), m.Height*m.CRS.Metres)
}

// CheckRoom refuses a map whose images, before compression, would not fit on the disk that holds or will hold a folder.
func (m *Map) CheckRoom(dir string, images int) error {
	for dir = files.Resolved(dir); !files.Exists(dir); {
		dir = filepath.Dir(dir)
	}
	disk, err := files.DiskOf(dir)
	if need := 4 * int64(m.Cols) * int64(m.Rows) * int64(images); err == nil && need > disk.Free {
		return fmt.Errorf("a map of %s by %s cells may take %s, and %s has %s free; %s", say.Count(m.Cols), say.Count(m.Rows), say.Bytes(need), dir, say.Bytes(disk.Free), m.unitHint())
	}
	return nil
}

// A Range is empty unless it is Set.
type Range struct {
	Set       bool
	Low, High float64
}

func (r *Range) add(o Range) {
	if r.Set && o.Set {
		*r = Range{true, min(r.Low, o.Low), max(r.High, o.High)}
	} else if o.Set {
		*r = o
	}
}

func (r Range) size() float64 { return r.High - r.Low }

// An Extent is the box around some points of a map. If the map repeats, Eastward is X with its cut half a turn away.
type Extent struct{ X, Y, Eastward Range }

// Add widens the extent to hold another.
func (e *Extent) Add(o Extent) {
	e.X.add(o.X)
	e.Y.add(o.Y)
	e.Eastward.add(o.Eastward)
}

// ExtentOf holds the points, each with a margin in metres, but those far from where the system is used. It overwrites them.
func (m *Map) ExtentOf(lons, lats []float64, margin float64) (e Extent, err error) {
	projection, err := m.CRS.Projection()
	if err != nil {
		return e, err
	}
	meridian, period := projection.Seam()
	lons, lats = withCut(lons, lats, meridian+180, period)
	stretch := make([]float64, len(lons))
	for i := range lons {
		if stretch[i] = 1; m.CRS.Geographic {
			stretch[i] = 1 / max(math.Cos(lats[i]*math.Pi/180), 0.05)
		}
		if !m.CRS.Near(lons[i], lats[i], farFromUse) {
			lons[i] = math.NaN()
		}
	}
	projection.FromLonLat(lons, lats)
	margin /= m.CRS.Metres
	around := func(v, reach float64) Range { return Range{true, v - reach, v + reach} }
	for i, x := range lons {
		if math.IsNaN(x + lats[i]) {
			continue
		}
		if period > 0 && math.Abs(x) > period/2 {
			x = math.Remainder(x, period)
		}
		eastward := x
		if x < 0 {
			eastward += period
		}
		e.Add(Extent{around(x, margin*stretch[i]), around(lats[i], margin), around(eastward, margin*stretch[i])})
	}
	return e, nil
}

// withCut adds points on both sides of a map's cut, wherever one point and the next lie across it.
func withCut(lons, lats []float64, cut, period float64) (_, _ []float64) {
	const neighbours, short = 10, 1e-8 // degrees
	before := math.NaN()
	for i, n := 0, len(lons); i < n && period == 0; i++ {
		after := math.Remainder(lons[i]-cut, 360)
		if math.Abs(after) < short { // a point on the cut is on neither side
			continue
		}
		if before*after < 0 && math.Abs(before-after) < neighbours {
			lons, lats = append(lons, cut-short, cut+short), append(lats, lats[i], lats[i])
		}
		before = after
	}
	return lons, lats
}

// Fit gives the map the least bounds, at whole multiples of its resolution, that hold an extent.
func (m *Map) Fit(e Extent) error {
	projection, err := m.CRS.Projection()
	if err != nil {
		return err
	} else if !e.X.Set {
		return fmt.Errorf("nothing lies near where %s is used; choose another system, or give bounds", m.CRS.Name)
	}
	x, y := e.X, e.Y
	_, period := projection.Seam()
	if period > 0 && e.Eastward.size() < 0.9*x.size() {
		x = e.Eastward
	} else if period > 0 && x.size() > 0.95*period {
		x = Range{true, -period / 2, period / 2}
	}
	if m.CRS.Geographic {
		y = Range{true, max(y.Low, -90), min(y.High, 90)}
	} else if y.Low < period/2 && y.High > -period/2 && period > 0 { // Mercator's poles are at infinity, so it ends as web maps do
		y = Range{true, max(y.Low, -period/2), min(y.High, period/2)}
	}
	const slack = 1e-3 // of a cell, for edges that differ only by rounding
	left, top := math.Floor(x.Low/m.Width+slack), math.Ceil(y.High/m.Height-slack)
	cols, rows := math.Ceil(x.High/m.Width-slack)-left, top-math.Floor(y.Low/m.Height+slack)
	return m.place(left*m.Width, top*m.Height, max(cols, 1), max(rows, 1))
}

// LookStride is how many cells lie along one of the map's quick look. It divides the side of a block.
func (m *Map) LookStride() int {
	stride := 1
	for max(m.Cols, m.Rows) > lookSide*stride {
		stride *= 2
	}
	return stride
}
