package granule

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// MaxLayers limits the layers of a variable that are read at once.
const MaxLayers = 256

// An Image is a variable that can be placed on a map. Its dimensions other than
// rows, columns and time make its layers.
type Image struct {
	Rows, Cols int
	Steps      []Step // empty if the file gives no date
	Timed      bool   // it has a time coordinate, so its steps have stamps
	Stated     bool   // the file says which days each step belongs to, whatever the product's period
	Running    bool   // each step holds the amount since midnight
	Timing     string // how its times were read, if that is not plain

	perDay   bool  // its amounts are means of daily ones
	sparse   error // why its steps have no sum
	file     *File
	variable *array.Variable
	layout   *layout
	time     []int // the dimensions
	layers   []int // the dimensions
	layer    int   // the one that was selected, or -1
}

// Image finds a variable and its place, without reading its values.
func (f *File) Image(s Selector) (*Image, error) {
	if m := f.images[s]; m != nil {
		return m, nil
	}
	name, layer := s.Split()
	v := f.find(name)
	if v == nil {
		return nil, f.Unknown(name)
	}
	l, err := f.layOut(v)
	if err != nil {
		return nil, err
	}
	m := &Image{Rows: v.Dims[l.y].Size, Cols: v.Dims[l.x].Size, file: f, variable: v, layout: l, layer: layer}
	if err := m.findSteps(); err != nil {
		return nil, err
	}
	count := 1.0
	for i, d := range v.Dims {
		if i != l.y && i != l.x && !slices.Contains(m.time, i) {
			m.layers, count = append(m.layers, i), count*float64(d.Size)
		}
	}
	switch {
	case count == 0 || (m.Timed || m.time != nil) && len(m.Steps) == 0:
		return nil, fmt.Errorf("%s is empty", v.Name)
	case float64(layer) >= count:
		return nil, fmt.Errorf("%s has only the layers 0 to %.0f", v.Name, count-1)
	case layer < 0 && count > MaxLayers:
		return nil, fmt.Errorf("%s has %.0f layers, over the limit of %d; choose one, as in %s[0]", v.Name, count, MaxLayers, v.Name)
	}
	if m.Timed && !m.Stated {
		if err := m.applyGRIBPeriods(); err != nil {
			return nil, err
		}
	}
	f.images[s] = m
	return m, nil
}

// Source is where the pixels lie. Images of one file that lie alike share it.
func (m *Image) Source() (sinusoidal.Source, error) {
	if source, ok := m.file.sources[m.layout.key]; ok {
		return source, nil
	}
	source, err := m.layout.load()
	if err != nil {
		return nil, err
	}
	m.file.sources[m.layout.key] = source
	return source, nil
}

// Unpacking says how the stored numbers become physical values under a rule, or the product's own.
func (m *Image) Unpacking(rule Rule) string {
	a, p := m.variable.Attributes, m.file.packingOf(m.variable, rule)
	if quantity := m.bandQuantity(rule); quantity != "" {
		return fmt.Sprintf("%s, with each band's %s_scales and %[2]s_offsets", OffsetFirst.Formula(), quantity)
	} else if p.rule == AsStored {
		return p.rule.Formula()
	}
	return fmt.Sprintf("%s, with scale %.7g and offset %.7g", p.rule.Formula(), a.Number("scale_factor", 1), a.Number("add_offset", 0))
}

// Units are the variable's own, or "".
func (m *Image) Units() string {
	if IsFPAR(m.file.shortName, m.variable.Name) {
		return "1" // the files say "Percent", which is true only of the stored numbers
	}
	return cmp.Or(m.variable.Attributes.Text("units"), m.variable.Attributes.Text("unit"))
}

// UnitsBy are those of the values that a rule gives.
func (m *Image) UnitsBy(rule Rule) string {
	if quantity := m.bandQuantity(rule); quantity != "" {
		return m.variable.Attributes.Text(quantity + "_units")
	} else if rule == AsStored && IsFPAR(m.file.shortName, m.variable.Name) {
		return "%"
	}
	return m.Units()
}

// A Place tells whether two images lie alike.
type Place struct {
	LatLon bool   // it is a regular grid of latitudes and longitudes
	Digest uint64 // of its size and some of its coordinates; 0 for HDF-EOS, whose granules are never a series
}

// Place reads little, even of a large swath.
func (m *Image) Place() (Place, error) {
	f := m.file
	place := Place{LatLon: strings.HasPrefix(m.layout.key, "axes ") || strings.HasPrefix(m.layout.key, "grid ")}
	if f.hdf != nil || f.structure.Grids != nil || f.borrowed != nil {
		return place, nil
	}
	digest := fnv.New64()
	fmt.Fprint(digest, m.Rows, m.Cols, m.layout.key)
	rows, cols := m.variable.Dims[m.layout.y], m.variable.Dims[m.layout.x]
	for _, c := range f.header.Variables {
		n := len(c.Dims)
		isAxis := n == 1 && c.Kind != 0 && baseName(c.Name) == c.Dims[0].Name
		places := isAxis && (c.Dims[0] == rows || c.Dims[0] == cols) || n > 0 && (isLatitude(c) || isLongitude(c))
		if !places {
			continue
		}
		start, count := make([]int, n), slices.Repeat([]int{1}, n)
		count[n-1] = c.Dims[n-1].Size
		if n > 1 {
			start[n-2] = c.Dims[n-2].Size / 2
		}
		row, err := f.reader.Read(c, start, count)
		if err != nil {
			return place, err
		}
		digest.Write(row.Bytes)
	}
	place.Digest = digest.Sum64() | 1
	return place, nil
}

// Categorical reports whether the values are flags or classes.
func (m *Image) Categorical() bool { return isCategorical(m.variable) }

// Layered reports whether more than one layer is selected.
func (m *Image) Layered() bool {
	return m.layer < 0 && slices.ContainsFunc(m.layers, func(i int) bool { return m.variable.Dims[i].Size > 1 })
}

// A slab is the stored numbers of one time step.
type slab struct {
	values               array.Array
	firsts               []int // of each selected layer
	rowStride, colStride int
}

func (s slab) isByRows(cols int) bool { return s.colStride == 1 && s.rowStride == cols }

func (s slab) lookups(cols int) (layers []sinusoidal.Values) {
	for _, first := range s.firsts {
		layers = append(layers, lookup(s.values, first, cols, s.rowStride, s.colStride))
	}
	return layers
}

func (m *Image) readStep(step int, kind array.Kind) (slab, error) {
	start, count := m.startOf(step), m.variable.Shape()
	for _, i := range m.time {
		count[i] = 1
	}
	if rest := m.layer; rest >= 0 {
		for _, i := range slices.Backward(m.layers) {
			start[i], rest, count[i] = rest%count[i], rest/count[i], 1
		}
	}
	values, err := m.readBox(start, count)
	if err != nil {
		return slab{}, err
	}
	values.Kind = kind
	strides := slices.Repeat([]int{1}, len(count))
	for i := len(count) - 1; i > 0; i-- {
		strides[i-1] = strides[i] * count[i]
	}
	if l := m.layout; l.roll > 0 {
		values = rolled(values, m.Cols*strides[l.x], l.roll*strides[l.x])
	}
	firsts := []int{0}
	for _, i := range m.layers {
		var next []int
		for _, first := range firsts {
			for k := range count[i] {
				next = append(next, first+k*strides[i])
			}
		}
		firsts = next
	}
	return slab{values, firsts, strides[m.layout.y], strides[m.layout.x]}, nil
}

func lookup(values array.Array, first, cols, rowStride, colStride int) sinusoidal.Values {
	if rowStride == cols*colStride {
		return func(pixels []int32, out []float64) { values.Gather(first, colStride, pixels, out) }
	}
	return renumbered(cols, func(row, col int) int { return row*rowStride + col*colStride },
		func(indexes []int32, out []float64) { values.Gather(first, 1, indexes, out) })
}

// renumbered looks pixels up under other numbers.
func renumbered(cols int, number func(row, col int) int, values sinusoidal.Values) sinusoidal.Values {
	var numbers []int32
	return func(pixels []int32, out []float64) {
		numbers = append(numbers[:0], pixels...)
		for i, p := range pixels {
			if p >= 0 {
				numbers[i] = int32(number(int(p)/cols, int(p)%cols))
			}
		}
		values(numbers, out)
	}
}
