package granule

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// MaxPixels limits one image.
const MaxPixels = 1 << 27

// A layout says which dimensions of a variable are its rows and columns, and where they lie.
type layout struct {
	y, x int
	key  string // the same for variables that share a geometry
	load func() (sinusoidal.Source, error)
}

func (f *File) layOut(v *array.Variable) (l *layout, err error) {
	if v.Kind != 0 && len(v.Dims) >= 2 {
		for _, try := range []func(*array.Variable) (*layout, error){f.eosLayout, f.projectedLayout, f.rotatedLayout, f.latLonLayout, f.swathLayout, f.assumedLayout} {
			if l, err = try(v); l != nil || err != nil {
				break
			}
		}
	}
	if err != nil {
		return nil, err
	} else if l == nil {
		return nil, fmt.Errorf("%s is not an image: no two of its dimensions have latitudes and longitudes, or a sinusoidal grid", v.Name)
	}
	if rows, cols := v.Dims[l.y].Size, v.Dims[l.x].Size; rows < 1 || cols < 1 || rows > MaxPixels/cols {
		return nil, fmt.Errorf("%s claims %d by %d pixels; the limit is 1 to %d in all", v.Name, rows, cols, MaxPixels)
	}
	return l, nil
}

func (f *File) assumedLayout(v *array.Variable) (*layout, error) {
	g, n := f.assumed, len(v.Dims)
	if g == nil || !slices.Equal(v.Shape()[n-2:], []int{g.Size, g.Size}) {
		return nil, nil
	}
	left, top := g.X(0)-g.CellWidth()/2, g.Y(0)+g.CellWidth()/2
	return rasterLayout(n-2, n-1, &sinusoidal.Raster{
		Cols: g.Size, Rows: g.Size, Left: left, Top: top, Right: left + sinusoidal.TileWidth, Bottom: top - sinusoidal.TileWidth,
	})
}

func rasterLayout(y, x int, r *sinusoidal.Raster) (*layout, error) {
	if !(r.Left < r.Right) || !(r.Bottom != r.Top) {
		return nil, fmt.Errorf("the grid's corners (%g, %g) and (%g, %g) enclose nothing", r.Left, r.Top, r.Right, r.Bottom)
	}
	return &layout{y, x, fmt.Sprint(*r), func() (sinusoidal.Source, error) { return r, nil }}, nil
}

// readAll reads the physical values of a small variable, such as an axis.
func (f *File) readAll(v *array.Variable) ([]float64, error) {
	stored, err := f.reader.Read(v, make([]int, len(v.Dims)), v.Shape())
	if err != nil {
		return nil, err
	}
	p := f.packingOf(v, "")
	stored.Kind = p.kind
	values := stored.Floats()
	p.unpack(values)
	return values, nil
}

// loadSwath reads the last two dimensions of lat and lon, as the ties of g.
func (f *File) loadSwath(lat, lon *array.Variable, g sinusoidal.Geolocation) (sinusoidal.Source, error) {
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
	return sinusoidal.NewSwath(g), nil
}
