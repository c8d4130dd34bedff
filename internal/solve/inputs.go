package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/multigrid"
)

// The inputs, in the order of Options.inputs.
const (
	pixelsInput = iota
	labelsInput
	gxInput
	gyInput
	inputCount
)

// layouts says where the inputs' rows are. An input that was not given has the zero value.
type layouts [inputCount]raster.Layout

func (j *job) given(input int) bool { return j.inputs()[input] != "" }

// locate runs a step that sets j.layouts, once for all ranks. Unless a write failed, its failure is one of bad input.
func (j *job) locate(step func() error) (err error) {
	j.layouts, err = ranks.Once(j.world, func() (layouts, error) {
		err := step()
		if j.ctx.Err() == nil && !errors.Is(err, raster.ErrUnwritten) {
			err = exit.With(exit.BadInput, err)
		}
		return j.layouts, err
	})
	return err
}

// inspect checks the inputs' shapes and the output, before anything is unpacked.
func (j *job) inspect() error {
	for i, path := range j.inputs() {
		if path != "" {
			l, err := raster.Locate(path, "")
			if err != nil {
				return err
			}
			j.layouts[i] = l
		}
	}
	if err := j.checkShapes(); err != nil || j.Job.Plan != nil {
		return err
	}
	return j.checkOutput()
}

// unpack turns the inputs that are not plain rows into those, in the work folder, where all ranks see them.
func (j *job) unpack() error {
	return ranks.Each(j.ctx, j.Job.Threads, inputCount, func(i int) (err error) {
		if j.given(i) && j.layouts[i].Path == "" {
			j.layouts[i], err = raster.Locate(j.inputs()[i], j.workFile(fmt.Sprint("input", i)))
		}
		return err
	})
}

func (j *job) open() error {
	err := j.locate(j.unpack)
	for i, l := range j.layouts {
		if j.given(i) && err == nil {
			if j.images[i], err = l.Open(); err != nil {
				err = exit.BadInputf("%w; every rank must see the inputs and the output's folder", err)
			}
		}
	}
	return ranks.Agree(j.world, err)
}

func (j *job) checkShapes() error {
	p := j.layouts[pixelsInput]
	switch {
	case p.Width == 0 || p.Height == 0:
		return fmt.Errorf("%s: the image is empty", j.Pixels)
	case j.topology() == multigrid.Toast && (p.Width != p.Height || p.Width%2 != 0):
		return fmt.Errorf("%s is %s, but a TOAST image is a square with an even side; choose another --topology", j.Pixels, describe(p.Shape))
	case j.format() == ".png" && p.Colours() != 1 && p.Colours() != 3:
		return fmt.Errorf("%s: a PNG cannot hold %d channels; write .npy or .tif", j.Output, p.Colours())
	}
	if levels := j.gridOf(p.Shape).Coarsenings(); j.StoredLevel < AutoLevel || j.StoredLevel >= levels {
		return fmt.Errorf("--stored-level %d: for %s it must be from 0 to %d", j.StoredLevel, j.Pixels, levels-1)
	}
	for i, l := range j.layouts {
		if !j.given(i) {
			continue
		}
		// numpy.diff leaves out the last column or row.
		wide := l.Width == p.Width || i == gxInput && l.Width == p.Width-1
		high := l.Height == p.Height || i == gyInput && l.Height == p.Height-1
		if !wide || !high || i != labelsInput && l.Colours() != p.Colours() {
			return fmt.Errorf("%s is %s, but %s is %s; they must match", j.inputs()[i], describe(l.Shape), j.Pixels, describe(p.Shape))
		}
		if i == labelsInput && (l.PixelBytes() > 8 || l.Colours() > 1 && l.Kind.Float()) {
			return fmt.Errorf("%s is %s; labels are one number, or one colour, for each pixel", j.Labels, describe(l.Shape))
		}
	}
	return nil
}

func describe(s raster.Shape) string {
	if s.Colours() == 1 {
		return fmt.Sprintf("%d wide and %d high", s.Width, s.Height)
	}
	return fmt.Sprintf("%d wide and %d high with %d channels", s.Width, s.Height, s.Colours())
}

// reader is one goroutine's access to the inputs, and its spare rows.
type reader struct {
	rows         [inputCount]*raster.Rows // nil for an input that was not given
	recent       [8]decodedRow
	wide, excess []float64
	narrow       [2][]float32
}

type decodedRow struct {
	y, channel int
	values     []float64
}

// read lends a reader to use, and returns its first failure.
func (j *job) read(use func(*reader) error) error {
	r, _ := j.readers.Get().(*reader)
	if r == nil {
		r = &reader{}
		for i, m := range j.images {
			if m != nil {
				r.rows[i] = m.Rows()
			}
		}
	}
	defer j.readers.Put(r)
	err := use(r)
	for _, rows := range r.rows {
		if rows != nil {
			j.run.AddIO(rows.Waited)
			err, rows.Waited = cmp.Or(rows.Err, err), 0
		}
	}
	return err
}

// channel decodes one channel of a row of an input into a spare row.
func (r *reader) channel(spare *[]float64, input, y, channel int) []float64 {
	rows := r.rows[input]
	*spare = sized(*spare, rows.Width)
	raster.Decode(*spare, rows.Row(y), rows.Kind, channel, rows.Channels)
	return *spare
}

// pixelRow is one channel of a row of the image. It keeps the last four of each half, since a row of the TOAST strip reads both.
func (r *reader) pixelRow(y, channel int) []float64 {
	d := &r.recent[y%4+2*y/r.rows[pixelsInput].Height*4]
	if d.values == nil || d.y != y || d.channel != channel {
		d.y, d.channel = y, channel
		r.channel(&d.values, pixelsInput, y, channel)
	}
	return d.values
}

func (r *reader) pixel(x, y, channel int) float64 {
	rows := r.rows[pixelsInput]
	return rows.Kind.Value(rows.Row(y), x*rows.Channels+channel)
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// finite also refuses what would overflow the output's float32.
func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

// findRange sets black and white, which give the tolerance its unit.
func (j *job) findRange() error {
	switch {
	case j.Range != nil:
		return nil
	case j.shape.Kind == raster.Uint8:
		j.Range = []float64{0, 255}
		return nil
	}
	return ranks.Agree(j.world, j.read(func(r *reader) error {
		// A flat image takes the range of its target gradients.
		for _, input := range []int{pixelsInput, gxInput, gyInput} {
			values := j.sample(r, input)
			for _, tail := range []int{len(values) / 200, 0} {
				if len(values) > 0 && values[tail] < values[len(values)-1-tail] {
					j.Range = []float64{values[tail], values[len(values)-1-tail]}
					return nil
				}
			}
		}
		j.Range = []float64{0, 1}
		return nil
	}))
}

// sample returns some thousands of an input's values where the image has data, sorted.
func (j *job) sample(r *reader, input int) (values []float64) {
	rows := r.rows[input]
	if rows == nil {
		return nil
	}
	down := rows.Height/97 + 1
	across := rows.Width*rows.Colours()*(rows.Height/down)/20000 + 1
	for y := 0; y < rows.Height; y += down {
		row := rows.Row(y)
		for _, run := range j.cover.row(y) {
			for x := int(run.lo); run.source != noData && x < min(int(run.hi), rows.Width); x += across {
				for c := range rows.Colours() {
					if v := rows.Kind.Value(row, x*rows.Channels+c); finite(v) {
						values = append(values, v)
					}
				}
			}
		}
	}
	slices.Sort(values)
	return values
}
