package granule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Field is the physical values of an image on one day.
type Field struct {
	*Image
	Layers     []sinusoidal.Values
	LayerName  string            // the dimension that the layers run along
	Steps      int               // how many steps of a time axis went into it; 0 without one
	Encoding   tilefile.Encoding // holds any of its values exactly
	Attributes array.Attributes  // those that stay true after resampling
}

// Read reads a variable for a day that it covers.
func (f *File) Read(r Request, day calendar.Day) (*Field, error) {
	if day != f.fieldsDay {
		clear(f.fields)
		f.fieldsDay, f.fieldBytes = day, 0
	}
	key := fmt.Sprint(r)
	if field := f.fields[key]; field != nil {
		return field, nil
	}
	m, err := f.Image(r.Variable)
	if err != nil {
		return nil, err
	}
	steps, p := m.steps(day), f.packingOf(m.variable, r.Unpack)
	field := &Field{Image: m, LayerName: m.layerName(), Encoding: p.encoding(), Attributes: m.keptAttributes(r.Unpack)}
	if m.time >= 0 {
		field.Steps = len(steps)
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%s has no values for %s", m.variable.Name, day)
	}
	bytes := 0
	if len(steps) == 1 || p.categorical {
		field.Layers, bytes, err = m.physical(r, steps[0], day)
	} else {
		field.Encoding = tilefile.Encoding{Kind: array.Float32}
		field.Layers, bytes, err = m.overDay(r, steps, day)
	}
	if err != nil {
		return nil, err
	}
	f.fields[key], f.fieldBytes = field, f.fieldBytes+bytes
	return field, nil
}

func (m *Image) layerName() string {
	for _, i := range m.layers {
		if d := m.variable.Dims[i]; d.Size > 1 {
			name, _, _ := strings.Cut(d.Name, ":") // HDF-EOS appends the swath or grid
			return safeName(name)
		}
	}
	return ""
}

func (m *Image) keptAttributes(rule Rule) array.Attributes {
	kept := array.Attributes{array.Text("unpacking", m.Unpacking(rule))}
	if units := m.Units(); units != "" {
		kept = append(kept, array.Text("units", units))
	}
	for _, name := range []string{"long_name", "standard_name", "flag_values", "flag_masks", "flag_meanings"} {
		if a := m.variable.Attributes.Find(name); a.Name != "" {
			kept = append(kept, a)
		}
	}
	return kept
}

// physical reads one time step, unpacked and filtered.
func (m *Image) physical(r Request, step int, day calendar.Day) ([]sinusoidal.Values, int, error) {
	p := m.file.packingOf(m.variable, r.Unpack)
	layers, bytes, err := m.stored(step, p.kind)
	if err != nil {
		return nil, 0, err
	}
	tests := make([]sinusoidal.Values, len(r.Keep))
	for i, filter := range r.Keep {
		var more int
		if tests[i], more, err = m.tested(filter, step, day); err != nil {
			return nil, 0, err
		}
		bytes += more
	}
	var buffer []float64
	for i, stored := range layers {
		layers[i] = func(pixels []int32, out []float64) {
			stored(pixels, out)
			p.unpack(out)
			for k, test := range tests {
				buffer = slices.Grow(buffer[:0], len(out))[:len(out)]
				test(pixels, buffer)
				for j, v := range buffer {
					if !r.Keep[k].passes(v) {
						out[j] = math.NaN()
					}
				}
			}
		}
	}
	return layers, bytes, nil
}

// Check reports whether a filter can be applied to the image.
func (m *Image) Check(filter Filter) error {
	_, err := m.filterImage(filter)
	return err
}

func (m *Image) filterImage(filter Filter) (*Image, error) {
	q, err := m.file.Image(filter.Variable)
	if err != nil {
		return nil, err
	}
	switch v := q.variable; {
	case q.Layered():
		return nil, fmt.Errorf("%s has several layers; test one, as in %s[0]", v.Name, v.Name)
	case filter.Bits > 0 && (!v.Kind.IsInteger() || filter.FirstBit+filter.Bits > 8*v.Kind.Size()):
		return nil, fmt.Errorf("%s has no bit %d", v.Name, filter.FirstBit+filter.Bits-1)
	}
	return q, nil
}

// tested looks up a filter's variable by this image's pixels, even if it is finer or coarser.
func (m *Image) tested(filter Filter, step int, day calendar.Day) (sinusoidal.Values, int, error) {
	q, err := m.filterImage(filter)
	if err != nil {
		return nil, 0, err
	}
	if steps := q.steps(day); len(steps) > 0 && !slices.Contains(steps, step) {
		step = steps[0]
	}
	p := q.file.packingOf(q.variable, "")
	layers, bytes, err := q.stored(step, p.kind)
	if err != nil {
		return nil, 0, err
	}
	values := layers[0]
	if filter.Bits == 0 {
		values = func(pixels []int32, out []float64) { layers[0](pixels, out); p.unpack(out) }
	}
	if q.Rows != m.Rows || q.Cols != m.Cols {
		// The rows give the ratio, since a scan of 1354 pixels is not a whole number of 5 km cells.
		scaled := func(i int) int { return (2*i + 1) * q.Rows / (2 * m.Rows) }
		values = renumbered(m.Cols, func(row, col int) int { return scaled(row)*q.Cols + min(scaled(col), q.Cols-1) }, values)
	}
	return values, bytes, nil
}

// overDay reduces a day's time steps, one at a time. Steps without a value are left out.
func (m *Image) overDay(r Request, steps []int, day calendar.Day) (layers []sinusoidal.Values, bytes int, err error) {
	var totals, counts [][]float64
	for _, step := range steps {
		if layers, _, err = m.physical(r, step, day); err != nil {
			return nil, 0, err
		}
		for i, layer := range layers {
			if i == len(totals) {
				totals = append(totals, slices.Repeat([]float64{math.NaN()}, m.Rows*m.Cols))
				counts = append(counts, make([]float64, m.Rows*m.Cols))
			}
			for first, values := range InOrder(layer, m.Rows*m.Cols) {
				total, count := totals[i][first:], counts[i][first:]
				for j, v := range values {
					if math.IsNaN(v) {
						continue
					} else if count[j] > 0 {
						v = r.Daily.Combine(total[j], count[j], v, 1)
					}
					total[j], count[j] = v, count[j]+1
				}
			}
		}
	}
	for i, total := range totals {
		values := array.From(array.Float32, total...)
		layers[i], bytes = lookup(values, 0, m.Cols, m.Cols, 1), bytes+len(values.Bytes)
	}
	return layers, bytes, nil
}

// InOrder goes through all the pixels of a layer in runs, and gives the number of each run's first.
func InOrder(layer sinusoidal.Values, pixels int) func(yield func(int, []float64) bool) {
	const run = 4096
	return func(yield func(int, []float64) bool) {
		numbers, values := make([]int32, run), make([]float64, run)
		for first := 0; first < pixels; first += run {
			n := min(run, pixels-first)
			for i := range n {
				numbers[i] = int32(first + i)
			}
			if layer(numbers[:n], values[:n]); !yield(first, values[:n]) {
				return
			}
		}
	}
}
