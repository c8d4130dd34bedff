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
	Steps      int               // how many steps of a time axis went into it
	Encoding   tilefile.Encoding // holds any of its values exactly
	Wide       bool              // its values are words that float32 would round
	Attributes array.Attributes  // those that stay true after resampling

	// Overlay, if not nil, is a way from pixels to cells that never unpacks them. It fills the gaps in an array of the field's Encoding.
	Overlay overlay
}

type overlay = func(layer int, pixels []int32, cells array.Array, start int)

// Read reduces some time steps of a day. If r has a second component, others are the images that may hold it.
func (m *Image) Read(r Request, day calendar.Day, steps []Step, others ...*Image) (*Field, error) {
	f := m.file
	if day != f.fieldsDay {
		clear(f.fields)
		f.fieldsDay, f.fieldBytes = day, 0
	}
	key := fmt.Sprint(r, steps)
	if field := f.fields[key]; field != nil {
		return field, nil
	}
	p := f.packingOf(m.variable, r.Unpack)
	field := &Field{Image: m, LayerName: m.layerName(), Steps: len(steps), Encoding: p.encoding(), Attributes: m.keptAttributes(r)}
	field.Wide = m.variable.Kind.Size() >= 4 && p.rule == AsStored && (p.categorical || m.variable.Kind.IsInteger())
	var bytes int
	var err error
	if r.With == "" && (len(steps) == 1 || p.categorical) {
		field.Layers, field.Overlay, bytes, err = m.physical(r, steps[0])
	} else {
		field.Encoding = tilefile.Encoding{Kind: array.Float32}
		field.Layers, bytes, err = m.overDay(r, steps, others)
	}
	if err != nil {
		return nil, err
	}
	if m.bandQuantity(r.Unpack) != "" {
		field.Encoding = tilefile.Encoding{Kind: array.Float32}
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

func (m *Image) keptAttributes(r Request) array.Attributes {
	kept := array.Attributes{array.Text("unpacking", m.Unpacking(r.Unpack))}
	if units := m.UnitsBy(r.Unpack); units != "" {
		kept = append(kept, array.Text("units", units))
	}
	if r.With != "" {
		return append(kept, array.Text("long_name", fmt.Sprintf("mean speed of %s and %s", r.Variable, r.With)))
	}
	for _, name := range []string{"long_name", "standard_name", "flag_values", "flag_masks", "flag_meanings"} {
		if a := m.variable.Attributes.Find(name); a.Name != "" {
			kept = append(kept, a)
		}
	}
	return kept
}

// physical reads one time step, unpacked and filtered. It gives a [Field.Overlay] too, or nil.
func (m *Image) physical(r Request, step Step) (layers []sinusoidal.Values, direct overlay, bytes int, err error) {
	p := m.file.packingOf(m.variable, r.Unpack)
	s, err := m.readStep(step.index, p.kind)
	if err != nil {
		return nil, nil, 0, err
	}
	layers = s.lookups(m.Cols)
	if p.categorical && p.kind.Size() == 8 && p.kind.IsInteger() {
		if err := m.checkExact(layers, p); err != nil {
			return nil, nil, 0, err
		}
	}
	kept, bytes, err := m.keeper(r.Keep, step)
	if err != nil {
		return nil, nil, 0, err
	}
	for i, stored := range layers {
		p, err := m.bandPacking(p, r.Unpack, i)
		if err != nil {
			return nil, nil, 0, err
		}
		layers[i] = func(pixels []int32, out []float64) {
			stored(kept(pixels), out)
			p.unpack(out)
		}
	}
	if fill := p.overlayer(); fill != nil && s.isByRows(m.Cols) && m.bandQuantity(r.Unpack) == "" {
		direct = func(layer int, pixels []int32, cells array.Array, start int) {
			fill(cells, start, s.values, s.firsts[layer], kept(pixels))
		}
	}
	return layers, direct, bytes + len(s.values.Bytes), nil
}

// overDay reduces a day's time steps, one at a time. Steps without a value are left out, except that they leave no sum.
func (m *Image) overDay(r Request, steps []Step, others []*Image) (layers []sinusoidal.Values, bytes int, err error) {
	var totals, counts [][]float64
	daily := m.Daily(r)
	for _, step := range steps {
		if layers, _, _, err = m.physical(r, step); err == nil && r.With != "" {
			err = m.toSpeed(layers, r, step, others)
		}
		if err != nil {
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
						v = daily.Combine(total[j], count[j], v, 1)
					}
					total[j], count[j] = v, count[j]+1
				}
			}
		}
	}
	for i, total := range totals {
		for j, count := range counts[i] {
			if daily == Sum && int(count) < len(steps) {
				total[j] = math.NaN()
			}
		}
		values := array.From(array.Float32, total...)
		layers[i], bytes = lookup(values, 0, m.Cols, m.Cols, 1), bytes+len(values.Bytes)
	}
	return layers, bytes, nil
}

// Daily is the statistic that r means for this image: unless one is given, the sum of amounts and the mean of all else.
func (m *Image) Daily(r Request) Daily {
	if r.DailyGiven {
		return r.Daily
	} else if m.Summed() {
		return Sum
	}
	return Mean
}

// toSpeed joins the layers of one component of a vector with those of the other, at the same time.
func (m *Image) toSpeed(layers []sinusoidal.Values, r Request, step Step, others []*Image) error {
	for _, other := range others {
		i := slices.IndexFunc(other.Steps, func(s Step) bool { return s.At == step.At })
		if i < 0 || other.Rows != m.Rows || other.Cols != m.Cols {
			continue
		}
		second, _, _, err := other.physical(Request{Unpack: r.Unpack}, other.Steps[i])
		if err != nil {
			return err
		}
		var buffer []float64
		first := layers[0] // the models take one layer
		layers[0] = func(pixels []int32, out []float64) {
			buffer = slices.Grow(buffer[:0], len(out))[:len(out)]
			first(pixels, out)
			second[0](pixels, buffer)
			for j, v := range buffer {
				out[j] = math.Sqrt(out[j]*out[j] + v*v)
			}
		}
		return nil
	}
	return fmt.Errorf("the wind speed needs %s on the same grid and at the same times as %s, also on %s; fetch both alike", r.With, r.Variable, step.Day)
}

// checkExact refuses 64-bit flags that a double would round.
func (m *Image) checkExact(layers []sinusoidal.Values, p packing) error {
	for _, layer := range layers {
		for _, values := range InOrder(layer, m.Rows*m.Cols) {
			if slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) >= 1<<53 && !slices.Contains(p.fills, v) }) {
				return fmt.Errorf("%s uses more than the 53 bits that a tile keeps exact; split it into two variables first", m.variable.Name)
			}
		}
	}
	return nil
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
