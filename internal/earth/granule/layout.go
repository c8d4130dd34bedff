package granule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// MaxPixels limits one image.
const MaxPixels = 1 << 27

// A layout says which dimensions of a variable are its rows and columns, and where they lie.
type layout struct {
	y, x int
	key  string // the same for variables that share a geometry
	load func() (sinusoidal.Source, error)
	crs  *proj.CRS // of a projected source
	roll int       // the stored column that is the first of the source
}

// findLayout gives nil for a variable that is not an image.
func (f *File) findLayout(v *array.Variable) (*layout, error) {
	if v.Kind == 0 || len(v.Dims) < 2 {
		return nil, nil
	}
	ways := []func(*array.Variable) (*layout, error){
		f.tiffLayout, f.borrowedLayout, f.eosLayout, f.projectedLayout, f.rotatedLayout, f.otherDatumLayout, f.latLonLayout, f.swathLayout, f.assumedLayout, f.sizedLayout,
	}
	if f.assumed != nil && tilefile.IsTile(f.header.Attributes) {
		return f.assumedLayout(v)
	}
	for _, try := range ways {
		if l, err := try(v); l != nil || err != nil {
			return l, err
		}
	}
	return nil, nil
}

func (f *File) layOut(v *array.Variable) (*layout, error) {
	l, err := f.findLayout(v)
	if err != nil {
		return nil, err
	} else if l == nil {
		return nil, cmp.Or(f.noGeolocation(v), fmt.Errorf("%s is not an image: no two of its dimensions have latitudes and longitudes, or a grid mapping", v.Name))
	}
	if rows, cols := v.Dims[l.y].Size, v.Dims[l.x].Size; rows < 1 || cols < 1 || rows > MaxPixels/cols {
		return nil, fmt.Errorf("%s claims %d by %d pixels; the limit is 1 to %d in all", v.Name, rows, cols, MaxPixels)
	}
	return l, nil
}

func (f *File) assumedLayout(v *array.Variable) (*layout, error) {
	if f.assumed == nil {
		return nil, nil
	}
	n := len(v.Dims)
	if cols, rows := f.assumed.Shape(); n < 2 || !slices.Equal(v.Shape()[n-2:], []int{rows, cols}) {
		return nil, nil
	}
	return &layout{y: n - 2, x: n - 1, load: func() (sinusoidal.Source, error) { return nil, errors.New("a tile is read whole, and not resampled") }}, nil
}

func rasterLayout(y, x int, r *sinusoidal.Raster) (*layout, error) {
	if !(r.Left < r.Right) || !(r.Bottom != r.Top) {
		return nil, fmt.Errorf("the grid's corners (%g, %g) and (%g, %g) enclose nothing", r.Left, r.Top, r.Right, r.Bottom)
	}
	return &layout{y: y, x: x, key: fmt.Sprint("raster ", *r), load: func() (sinusoidal.Source, error) { return r, nil }}, nil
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
	return values, countEastwards(v, values)
}
