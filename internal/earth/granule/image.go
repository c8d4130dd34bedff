package granule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// MaxLayers limits the layers of a variable that are read at once.
const MaxLayers = 256

// An Image is a variable that can be placed on a map. Its dimensions other than
// rows, columns and time make its layers.
type Image struct {
	Rows, Cols int
	// Days holds the date of each time step, and is empty if the file gives none.
	Days []calendar.Day

	file     *File
	variable *array.Variable
	layout   *layout
	time     int   // the dimension, or -1
	layers   []int // the dimensions
	layer    int   // the one that was selected, or -1
}

// Image finds a variable and its place, without reading its values.
func (f *File) Image(s Selector) (*Image, error) {
	name, layer := s.Split()
	v := f.find(name)
	if v == nil {
		return nil, f.Unknown(name)
	}
	l, err := f.layOut(v)
	if err != nil {
		return nil, err
	}
	m := &Image{Rows: v.Dims[l.y].Size, Cols: v.Dims[l.x].Size, file: f, variable: v, layout: l, time: -1, layer: layer}
	if err := m.findDays(); err != nil {
		return nil, err
	}
	count := 1.0
	for i, d := range v.Dims {
		if i != l.y && i != l.x && i != m.time {
			m.layers, count = append(m.layers, i), count*float64(d.Size)
		}
	}
	switch {
	case count == 0 || m.time >= 0 && len(m.Days) == 0:
		return nil, fmt.Errorf("%s is empty", v.Name)
	case float64(layer) >= count:
		return nil, fmt.Errorf("%s has only the layers 0 to %.0f", v.Name, count-1)
	case layer < 0 && count > MaxLayers:
		return nil, fmt.Errorf("%s has %.0f layers, over the limit of %d; choose one, as in %s[0]", v.Name, count, MaxLayers, v.Name)
	}
	return m, nil
}

func (m *Image) findDays() error {
	f, v := m.file, m.variable
	isTime := func(c *array.Variable) bool { return c.Kind != 0 && calendar.IsTimeUnits(c.Attributes.Text("units")) }
	axis, dim := f.axis(v, func(c *array.Variable) bool {
		return isTime(c) && c.Dims[0] != v.Dims[m.layout.y] && c.Dims[0] != v.Dims[m.layout.x]
	})
	if axis == nil && !f.Dated { // a scalar coordinate
		candidates := f.coordinates(v)
		if i := slices.IndexFunc(candidates, func(c *array.Variable) bool { return len(c.Dims) == 0 && isTime(c) }); i >= 0 {
			axis = candidates[i]
		}
	}
	if axis == nil {
		if f.Dated {
			m.Days = []calendar.Day{f.Day}
		}
		return nil
	}
	values, err := f.readAll(axis)
	if err == nil {
		m.time = dim
		m.Days, err = calendar.Days(values, axis.Attributes.Text("units"), axis.Attributes.Text("calendar"))
	}
	return err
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
	if p.rule == AsStored {
		return p.rule.Formula()
	}
	return fmt.Sprintf("%s, with scale %.7g and offset %.7g", p.rule.Formula(), a.Number("scale_factor", 1), a.Number("add_offset", 0))
}

// Units are the variable's own, or "".
func (m *Image) Units() string {
	return cmp.Or(m.variable.Attributes.Text("units"), m.variable.Attributes.Text("unit"))
}

// Categorical reports whether the values are flags or classes.
func (m *Image) Categorical() bool { return isCategorical(m.variable) }

// Layered reports whether more than one layer is selected.
func (m *Image) Layered() bool {
	return m.layer < 0 && slices.ContainsFunc(m.layers, func(i int) bool { return m.variable.Dims[i].Size > 1 })
}

// steps lists the time steps of a day. Without a time axis, the one image serves any day.
func (m *Image) steps(day calendar.Day) (steps []int) {
	if m.time < 0 {
		return []int{0}
	}
	for i, d := range m.Days {
		if d == day {
			steps = append(steps, i)
		}
	}
	return steps
}

// Covers reports whether the image has values for a day.
func (m *Image) Covers(day calendar.Day) bool { return len(m.steps(day)) > 0 }

// stored reads one time step, and returns a lookup of the stored numbers for each selected layer.
func (m *Image) stored(step int, kind array.Kind) (layers []sinusoidal.Values, bytes int, err error) {
	start, count := make([]int, len(m.variable.Dims)), m.variable.Shape()
	if m.time >= 0 {
		start[m.time], count[m.time] = step, 1
	}
	if rest := m.layer; rest >= 0 {
		for _, i := range slices.Backward(m.layers) {
			start[i], rest, count[i] = rest%count[i], rest/count[i], 1
		}
	}
	values, err := m.file.reader.Read(m.variable, start, count)
	if err != nil {
		return nil, 0, err
	}
	values.Kind = kind
	strides := slices.Repeat([]int{1}, len(count))
	for i := len(count) - 1; i > 0; i-- {
		strides[i-1] = strides[i] * count[i]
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
	for _, first := range firsts {
		layers = append(layers, lookup(values, first, m.Cols, strides[m.layout.y], strides[m.layout.x]))
	}
	return layers, len(values.Bytes), nil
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
