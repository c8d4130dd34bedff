package granule

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/planes"
)

// A run holds a day of ERA5's hours for the whole globe, and a file keeps as many runs as fit in aheadBytes.
// It may always keep two, for the components of a wind.
const runBytes, aheadBytes = 96 << 20, 144 << 20

// A run is successive time steps of an image.
type run struct {
	image      *Image
	first, end int
	memory     []byte // outside the heap, where it would let as much garbage gather
	next       int    // the step after the one read last
	freed      int    // the bytes at the start of memory that have been given back
}

// readAhead spares a file whose chunks span many time steps, as the Climate Data Store's do, their unpacking for each step.
type readAhead []run // the latest last

func (a readAhead) bytes() (n int) {
	for _, r := range a {
		n += len(r.memory) - r.freed
	}
	return n
}

func (a *readAhead) drop(i int) {
	_ = unix.Munmap((*a)[i].memory) // it was mapped
	*a = slices.Delete(*a, i, i+1)
}

// trim gives back the memory of the steps that have been read.
func (r *run) trim() {
	r.freed = len(r.memory) / (r.end - r.first) * (r.next - r.first)
	_ = unix.Madvise(r.memory[:r.freed-r.freed%os.Getpagesize()], unix.MADV_DONTNEED) // it was mapped
}

// holds reports whether a step can be had from the run.
func (r run) holds(step, stepBytes int) bool {
	return step < r.end && (step-r.first)*stepBytes >= r.freed
}

// readBox reads a box of one time step.
func (m *Image) readBox(start, count []int) (array.Array, error) {
	f, v := m.file, m.variable
	step, stepBytes := start[0], v.Kind.Size()
	for _, n := range count {
		stepBytes = min(stepBytes*n, runBytes)
	}
	i := slices.IndexFunc(f.ahead, func(r run) bool { return r.image == m && r.holds(step, stepBytes) })
	if i < 0 {
		if file, ok := f.reader.(*netcdf.File); ok && slices.Equal(m.time, []int{0}) {
			defer file.DropChunks(v) // what is wanted of them is read now
		}
		end := min(m.endOfChunk(step), step+runBytes/stepBytes)
		if end <= step+1 {
			return f.reader.Read(v, start, count)
		}
		for k := range f.ahead {
			f.ahead[k].trim()
		}
		for len(f.ahead) > 1 && f.ahead.bytes()+(end-step)*stepBytes > aheadBytes {
			f.ahead.drop(0)
		}
		memory, err := planes.MapHuge((end - step) * stepBytes)
		if err != nil {
			return array.Array{}, err
		}
		i, f.ahead = len(f.ahead), append(f.ahead, run{image: m, first: step, end: end, memory: memory})
		if err := f.reader.(*netcdf.File).ReadInto(array.Array{Kind: v.Kind, Bytes: memory}, v, start, slices.Concat([]int{end - step}, count[1:])); err != nil {
			f.ahead.drop(i)
			return array.Array{}, err
		}
	}
	r, values := &f.ahead[i], array.New(v.Kind, stepBytes/v.Kind.Size())
	copy(values.Bytes, r.memory[(step-r.first)*stepBytes:])
	if r.next = step + 1; r.next == r.end {
		f.ahead.drop(i)
	}
	return values, nil
}

// endOfChunk is the first time step that is not stored together with the given one.
func (m *Image) endOfChunk(step int) int {
	if file, ok := m.file.reader.(*netcdf.File); ok && slices.Equal(m.time, []int{0}) {
		if chunk := file.Chunk(m.variable); chunk != nil {
			return min((step/chunk[0]+1)*chunk[0], m.variable.Dims[0].Size)
		}
	}
	return step + 1
}
