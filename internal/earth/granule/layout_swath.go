package granule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// swathLayout finds latitudes and longitudes along two of the variable's own dimensions.
func (f *File) swathLayout(v *array.Variable) (*layout, error) {
	// Plain HDF4 files give each data set dimensions of its own, so only the sizes can match.
	return f.planesLayout(v, f.coordinates(v), func(a, b array.Dim) bool { return a == b || f.hdf != nil && a.Size == b.Size }), nil
}

func sameSize(a, b array.Dim) bool { return a.Size == b.Size }

// borrowedLayout takes them from the geolocation file.
func (f *File) borrowedLayout(v *array.Variable) (*layout, error) {
	return f.planesLayout(v, f.borrowed, sameSize), nil
}

// sizedLayout is for dimensions that are named apart, as in Ocean Color's files, or not at all, as in plain HDF5.
func (f *File) sizedLayout(v *array.Variable) (*layout, error) {
	// A dimension that the variable has elsewhere is no match, or a square would be taken transposed.
	alike := func(a, b array.Dim) bool { return a == b || sameSize(a, b) && !slices.Contains(v.Dims, a) }
	if l := f.planesLayout(v, f.coordinates(v), alike); l != nil {
		return l, nil
	}
	return f.controlPointLayout(v)
}

func (f *File) planesLayout(v *array.Variable, candidates []*array.Variable, same func(a, b array.Dim) bool) *layout {
	for y := range len(v.Dims) - 1 {
		plane := func(is func(*array.Variable) bool) *array.Variable {
			for _, c := range candidates {
				if n := len(c.Dims); n >= 2 && slices.EqualFunc(c.Dims[n-2:], v.Dims[y:y+2], same) && is(c) {
					return c
				}
			}
			return nil
		}
		lat, lon := plane(isLatitude), plane(isLongitude)
		if lat == nil || lon == nil {
			continue
		}
		g := sinusoidal.Geolocation{Rows: v.Dims[y].Size, Cols: v.Dims[y+1].Size}
		key, trimmed := fmt.Sprint("planes ", lat.Name, " ", lon.Name, g.Rows, g.Cols), (*array.Variable)(nil)
		if _, ok := bowTieFlag(v); ok && len(v.Dims) == 2 {
			key, trimmed = key+" trimmed", v
		}
		return &layout{y: y, x: y + 1, key: key, load: func() (sinusoidal.Source, error) { return f.loadSwath(lat, lon, trimmed, g) }}
	}
	return nil
}

// controlPointLayout reads Ocean Color's geolocation where it is given for only some columns.
func (f *File) controlPointLayout(v *array.Variable) (*layout, error) {
	lat, lon, points := f.find("latitude"), f.find("longitude"), f.find("cntl_pt_cols")
	if lat == nil || lon == nil || points == nil || len(lat.Dims) != 2 || v.Dims[0] != lat.Dims[0] ||
		!slices.Equal(lat.Dims, lon.Dims) || !slices.Equal(points.Dims, lat.Dims[1:]) || lat.Dims[1].Size < 2 {
		return nil, nil
	}
	columns, err := f.readAll(points)
	if err != nil {
		return nil, err
	}
	if first, _ := edges(columns); math.IsNaN(first) || columns[1] <= columns[0] {
		return nil, fmt.Errorf("the control points of %s are not evenly spaced; process it again with one for each pixel", v.Name)
	}
	g := sinusoidal.Geolocation{Rows: v.Dims[0].Size, Cols: v.Dims[1].Size, Across: sinusoidal.Ties{Count: len(columns), Offset: columns[0] - 1, Step: columns[1] - columns[0]}}
	return &layout{y: 0, x: 1, key: fmt.Sprint("control points ", g.Cols), load: func() (sinusoidal.Source, error) { return f.loadSwath(lat, lon, nil, g) }}, nil
}

// bowTieFlag is the stored value of the pixels that VIIRS drops on board, because the next scan sees the same ground.
func bowTieFlag(v *array.Variable) (float64, bool) {
	values := v.Attributes.Find("flag_values").Values.Floats()
	for i, meaning := range strings.Fields(v.Attributes.Text("flag_meanings")) {
		if strings.Contains(strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(meaning)), "bowtie") && i < len(values) {
			return values[i], true
		}
	}
	return 0, false
}

// loadSwath reads the last two dimensions of lat and lon, as the ties of g. If trimmed is given, its
// deleted bow-tie pixels get no place, so that the next scan fills in for them.
func (f *File) loadSwath(lat, lon, trimmed *array.Variable, g sinusoidal.Geolocation) (sinusoidal.Source, error) {
	var readers [2]func(row int, out []float64)
	for i, v := range []*array.Variable{lat, lon} {
		count, n := slices.Repeat([]int{1}, len(v.Dims)), len(v.Dims)
		copy(count[n-2:], v.Shape()[n-2:])
		stored, err := f.reader.Read(v, make([]int, n), count)
		if err != nil {
			return nil, err
		}
		p := f.packingOf(v, "")
		stored.Kind = p.kind
		readers[i] = func(row int, out []float64) {
			stored.Get(row*len(out), out)
			p.unpack(out)
		}
	}
	tieRows := lat.Dims[len(lat.Dims)-2].Size
	if tieRows > MaxPixels/g.Cols {
		return nil, fmt.Errorf("%s claims %d rows, over the limit of %d pixels", lat.Name, tieRows, MaxPixels)
	}
	f.sourceBytes += 12 * tieRows * g.Cols
	g.Read = func(row int, lat, lon []float64) { readers[0](row, lat); readers[1](row, lon) }
	if trimmed == nil {
		return sinusoidal.NewSwath(g), nil
	}
	stored, err := f.reader.Read(trimmed, []int{0, 0}, trimmed.Shape())
	if err != nil {
		return nil, err
	}
	flag, _ := bowTieFlag(trimmed)
	read, values := g.Read, make([]float64, g.Cols)
	g.Read = func(row int, lat, lon []float64) {
		read(row, lat, lon)
		stored.Get(row*g.Cols, values)
		for col, v := range values {
			if v == flag {
				lat[col] = math.NaN()
			}
		}
	}
	return sinusoidal.NewSwath(g), nil
}
