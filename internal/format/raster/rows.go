package raster

import (
	"fmt"
	"os"
	"time"
)

// slabBytes is about how much is read at once.
const slabBytes = 128 << 10

// Image is an open Layout. Any number of goroutines may read it, each through its own Rows.
type Image struct {
	Layout
	file *os.File
}

// Open opens the file that holds the rows.
func (l Layout) Open() (*Image, error) {
	f, err := os.Open(l.Path)
	return &Image{l, f}, err
}

// Close closes the file.
func (m *Image) Close() error { return m.file.Close() }

// Rows reads an image by slabs of rows, and keeps the last few.
type Rows struct {
	*Image
	slabs [4]slab // the most recently used first
	// Err is the first failure. The rows that could not be read hold rubbish.
	Err error
	// Waited adds up the time spent reading.
	Waited time.Duration
}

type slab struct {
	lo, hi int
	data   []byte
}

// Rows returns a new reader, for one goroutine.
func (m *Image) Rows() *Rows { return &Rows{Image: m} }

// Row returns row y, which stays valid for the next three calls.
func (r *Rows) Row(y int) []byte {
	i, size := 0, r.RowBytes()
	for i < len(r.slabs)-1 && (y < r.slabs[i].lo || y >= r.slabs[i].hi) {
		i++
	}
	s := r.slabs[i]
	if y < s.lo || y >= s.hi {
		n := min(max(slabBytes/max(size, 1), 1), r.Height)
		if s.data == nil {
			s.data = make([]byte, n*size)
		}
		s.lo = y - y%n
		s.hi = min(s.lo+n, r.Height)
		start := time.Now()
		if _, err := r.file.ReadAt(s.data[:(s.hi-s.lo)*size], r.Offset+int64(s.lo*size)); err != nil && r.Err == nil {
			r.Err = fmt.Errorf("%s: row %d: %w", r.Path, y, err)
		}
		r.Waited += time.Since(start)
	}
	copy(r.slabs[1:i+1], r.slabs[:i])
	r.slabs[0] = s
	return s.data[(y-s.lo)*size:][:size]
}
