package granule

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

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

// keeper gives a function that returns some pixels with -1 for those that fail a filter. Its result lasts until the next call.
func (m *Image) keeper(filters []Filter, step Step) (kept func([]int32) []int32, bytes int, err error) {
	if len(filters) == 0 {
		return func(pixels []int32) []int32 { return pixels }, 0, nil
	}
	screens := make([]screen, len(filters))
	for i, filter := range filters {
		var more int
		if screens[i], more, err = m.screenOf(filter, step); err != nil {
			return nil, 0, err
		}
		bytes += more
	}
	var left []int32
	return func(pixels []int32) []int32 {
		left = append(left[:0], pixels...)
		for _, screen := range screens {
			screen(left)
		}
		return left
	}, bytes, nil
}

// A screen sets the pixels that fail a filter to -1.
type screen func(pixels []int32)

func (m *Image) screenOf(filter Filter, step Step) (_ screen, bytes int, err error) {
	t, err := m.tested(filter, step)
	if err != nil {
		return nil, 0, err
	}
	// mark gives 0 for each value that passes, and -1 for the rest.
	mark := func(values []float64, marks []int8) {
		for i, v := range values {
			if marks[i] = -1; filter.passes(v) {
				marks[i] = 0
			}
		}
	}
	stored := t.slab.values
	if size := stored.Kind.Size(); t.alike && size <= 2 && stored.Len() > 1<<(8*size) {
		all := array.Patterns(stored.Kind)
		marks := make([]int8, len(all))
		t.unpack(all)
		mark(all, marks)
		return func(pixels []int32) { stored.Screen(t.slab.firsts[0], pixels, marks) }, len(stored.Bytes), nil
	}
	var values []float64
	var marks []int8
	return func(pixels []int32) {
		n := len(pixels)
		values, marks = slices.Grow(values[:0], n)[:n], slices.Grow(marks[:0], n)[:n]
		t.values(pixels, values)
		mark(values, marks)
		for i, mark := range marks {
			pixels[i] |= int32(mark)
		}
	}, len(stored.Bytes), nil
}

// A testedStep is one time step of a filter's variable.
type testedStep struct {
	values sinusoidal.Values // by the pixels of the image that is filtered, even if that is finer or coarser
	slab   slab
	alike  bool // the slab is in the order of those pixels
	unpack func([]float64)
}

func (m *Image) tested(filter Filter, step Step) (t testedStep, err error) {
	q, err := m.filterImage(filter)
	if err != nil {
		return t, err
	}
	index, err := q.indexAt(step)
	if err != nil {
		return t, err
	}
	p := q.file.packingOf(q.variable, "")
	if t.slab, err = q.readStep(index, p.kind); err != nil {
		return t, err
	}
	layers := t.slab.lookups(q.Cols)
	if filter.Bits > 0 && p.kind.Size() == 8 {
		err = q.checkExact(layers, p)
	} else {
		p, err = q.bandPacking(p, "", 0)
	}
	if t.unpack = p.unpack; filter.Bits > 0 {
		t.unpack = func([]float64) {}
	}
	t.values = func(pixels []int32, out []float64) { layers[0](pixels, out); t.unpack(out) }
	if q.Rows == m.Rows && q.Cols == m.Cols {
		t.alike = t.slab.isByRows(q.Cols)
	} else {
		// The rows give the ratio, since a scan of 1354 pixels is not a whole number of 5 km cells.
		scaled := func(i int) int { return (2*i + 1) * q.Rows / (2 * m.Rows) }
		t.values = renumbered(m.Cols, func(row, col int) int { return scaled(row)*q.Cols + min(scaled(col), q.Cols-1) }, t.values)
	}
	return t, err
}

// indexAt finds the image's step at the time of another's, or failing that on its day.
func (m *Image) indexAt(step Step) (int, error) {
	if i := slices.IndexFunc(m.Steps, func(s Step) bool { return m.Timed && s.At == step.At }); i >= 0 {
		return m.Steps[i].index, nil
	} else if steps := m.StepsOn(step.Day); len(steps) > 0 {
		return steps[0].index, nil
	} else if len(m.Steps) > 1 {
		return 0, fmt.Errorf("%s has no values for %s to test", m.variable.Name, step.Day)
	}
	return 0, nil
}
