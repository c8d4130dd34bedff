package tilefile

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
)

// A reader gives the physical values of a stored variable, by CF's rule.
type reader struct {
	file     *netcdf.File
	variable *array.Variable
	chunks   *netcdf.Chunks // if set, whole chunks are unpacked here, which is faster than in the library
	chunk    []int          // their shape
	packer   netcdf.Packer
	stored   array.Array // of one chunk
	table    []float32   // for each pattern of a kind of 8 or 16 bits
}

func newReader(file *netcdf.File, v *array.Variable) *reader {
	r := &reader{file: file, variable: v, chunk: file.Chunk(v)}
	if v.Kind.Size() <= 2 {
		values := array.Patterns(v.Kind)
		r.unpack(values)
		r.table = array.Values[float32](array.From(array.Float32, values...))
	}
	return r
}

// read is a rectangleReader.
func (r *reader) read(layer, col, row, cols, rows int, out array.Array, stride int) error {
	dims := r.variable.Dims
	n := len(dims)
	start, count := make([]int, n), slices.Repeat([]int{1}, n)
	for i, d := range slices.Backward(dims[:n-2]) {
		start[i] = layer % d.Size
		layer /= d.Size
	}
	start[n-2], start[n-1], count[n-2], count[n-1] = row, col, rows, cols
	stored, width, err := r.readStored(start, count)
	if err != nil {
		return err
	}
	values := make([]float64, cols)
	for i := range rows {
		if r.table != nil && out.Kind == array.Float32 {
			array.Look(stored, i*width, r.table, array.Values[float32](out)[i*stride:][:cols])
			continue
		}
		stored.Get(i*width, values)
		r.unpack(values)
		out.Set(i*stride, values)
	}
	return nil
}

// readStored gives a box in rows of some width.
func (r *reader) readStored(start, count []int) (stored array.Array, width int, err error) {
	n, size := len(start), 1
	inChunk := r.chunks != nil && r.chunk != nil
	for i := 0; i < n && inChunk; i++ {
		inChunk = start[i]%r.chunk[i] == 0 && count[i] <= r.chunk[i]
		size *= r.chunk[i]
	}
	if inChunk {
		if r.stored.Bytes == nil {
			r.stored = array.New(r.variable.Kind, size)
		}
		chunk := []netcdf.Chunk{{Start: start}}
		if r.chunks.Read(r.variable.Name, chunk) == nil && r.packer.Unpack(r.stored, chunk[0].Packed) {
			return r.stored, r.chunk[n-1], nil
		}
	}
	// The library also fills a chunk that was left out, and words the error of a damaged one.
	stored, err = r.file.Read(r.variable, start, count)
	return stored, count[n-1], err
}

func (r *reader) unpack(values []float64) {
	a, nan := r.variable.Attributes, math.NaN()
	fill, known := netcdf.DefaultFill(r.variable.Kind)
	if !known {
		fill = nan
	}
	fill, missing := a.Number("_FillValue", fill), a.Number("missing_value", nan)
	scale, offset := a.Number("scale_factor", 1), a.Number("add_offset", 0)
	for i, value := range values {
		if values[i] = value*scale + offset; value == fill || value == missing {
			values[i] = nan
		}
	}
}
