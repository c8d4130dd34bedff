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
	Overlay func(layer int, pixels []int32, cells array.Array, start int)
}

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
		var s slab
		if s, err = m.readStep(steps[0].index, p.kind); err == nil {
			field.Overlay = m.overlay(r, p, s)
			field.Layers, bytes, err = m.unpacked(r, steps[0], s)
		}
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

// physical reads one time step, unpacked and filtered.
func (m *Image) physical(r Request, step Step) ([]sinusoidal.Values, int, error) {
	s, err := m.readStep(step.index, m.file.packingOf(m.variable, r.Unpack).kind)
	if err != nil {
		return nil, 0, err
	}
	return m.unpacked(r, step, s)
}

// overlay is nil unless the stored numbers are integers that need only the test of one range and one fill value.
func (m *Image) overlay(r Request, p packing, s slab) func(int, []int32, array.Array, int) {
	const beyond = 1 << 33 // any integer of 32 bits
	e := p.encoding()
	otherFill := func(fill float64) bool { return fill != e.Fill && fill >= p.low && fill <= p.high }
	if !e.Kind.IsInteger() || e.Kind != p.kind || r.Keep != nil || m.bandQuantity(r.Unpack) != "" ||
		s.colStride != 1 || s.rowStride != m.Cols || slices.ContainsFunc(p.fills, otherFill) || !(math.Ceil(p.low) <= p.high) {
		return nil
	}
	valid := array.Valid{Low: int64(max(math.Ceil(p.low), -beyond)), High: int64(min(math.Floor(p.high), beyond)), Fill: int64(e.Fill)}
	return func(layer int, pixels []int32, cells array.Array, start int) {
		cells.Overlay(start, s.values, s.firsts[layer], pixels, valid)
	}
}

func (m *Image) unpacked(r Request, step Step, s slab) (_ []sinusoidal.Values, _ int, err error) {
	p := m.file.packingOf(m.variable, r.Unpack)
	layers, bytes := s.lookups(m.Cols), len(s.values.Bytes)
	if p.categorical && p.kind.Size() == 8 && p.kind.IsInteger() {
		if err := m.checkExact(layers, p); err != nil {
			return nil, 0, err
		}
	}
	tests := make([]sinusoidal.Values, len(r.Keep))
	for i, filter := range r.Keep {
		var more int
		if tests[i], more, err = m.tested(filter, step); err != nil {
			return nil, 0, err
		}
		bytes += more
	}
	var buffer []float64
	for i, stored := range layers {
		p, err := m.bandPacking(p, r.Unpack, i)
		if err != nil {
			return nil, 0, err
		}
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
func (m *Image) tested(filter Filter, step Step) (sinusoidal.Values, int, error) {
	q, err := m.filterImage(filter)
	if err != nil {
		return nil, 0, err
	}
	index := 0
	if i := slices.IndexFunc(q.Steps, func(s Step) bool { return q.Timed && s.At == step.At }); i >= 0 {
		index = q.Steps[i].index
	} else if steps := q.StepsOn(step.Day); len(steps) > 0 {
		index = steps[0].index
	} else if len(q.Steps) > 1 {
		return nil, 0, fmt.Errorf("%s has no values for %s to test", q.variable.Name, step.Day)
	}
	p := q.file.packingOf(q.variable, "")
	layers, bytes, err := q.stored(index, p.kind)
	if err != nil {
		return nil, 0, err
	}
	values := layers[0]
	if filter.Bits > 0 && p.kind.Size() == 8 {
		err = q.checkExact(layers, p)
	} else {
		p, err = q.bandPacking(p, "", 0)
	}
	if err != nil {
		return nil, 0, err
	}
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

// overDay reduces a day's time steps, one at a time. Steps without a value are left out, except that they leave no sum.
func (m *Image) overDay(r Request, steps []Step, others []*Image) (layers []sinusoidal.Values, bytes int, err error) {
	var totals, counts [][]float64
	daily := m.Daily(r)
	for _, step := range steps {
		if layers, _, err = m.physical(r, step); err == nil && r.With != "" {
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
		second, _, err := other.physical(Request{Unpack: r.Unpack}, other.Steps[i])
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
