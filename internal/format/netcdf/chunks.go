package netcdf

// #include "chunks.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
	"github.com/terasweep/terasweep/internal/format/libdeflate"
)

// ChunkSide is the most rows and columns in a chunk of [WriteChunked].
const ChunkSide = 512

// hdf5 only binds the functions. They run on netCDF's thread, since it calls the same library.
var hdf5 = clib.Library{
	Name: "HDF5", Packages: library.Packages, Files: library.Files,
	Bind: func(handle unsafe.Pointer) string { return C.GoString(C.bind_hdf5(handle)) },
}

// Chunks reads and writes the compressed chunks of a file that [WriteChunked] made. They can be packed
// several times as fast as the library does it, and moved between files without being unpacked.
type Chunks struct {
	file C.int64_t
	sets map[string]C.int64_t
	raw  *os.File
}

// ChunkShape is the rows and columns of an image's chunks. Those at its edges are filled up.
func ChunkShape(rows, cols int) (int, int) { return min(rows, ChunkSide), min(cols, ChunkSide) }

// WriteChunked is [Write], but the variables that have no values get theirs from fill.
// A chunk that it leaves out reads as the fill value.
func WriteChunked(path string, attributes array.Attributes, variables []array.Data, fill func(*Chunks) error) error {
	return write(path, attributes, variables, func(temp string) error {
		const readAndWrite = 1
		c, err := openChunks(temp, readAndWrite)
		if err != nil {
			return err
		}
		return cmp.Or(fill(c), c.Close())
	})
}

// OpenChunks opens a file for reading.
func OpenChunks(path string) (*Chunks, error) { return openChunks(path, 0) }

func openChunks(path string, flags C.uint) (*Chunks, error) {
	if err := hdf5.Do(func() error { return nil }); err != nil {
		return nil, err
	}
	raw, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	c := &Chunks{sets: map[string]C.int64_t{}, raw: raw}
	err = library.Do(func() error {
		if c.file = C.dl_H5Fopen(cPath(path), flags, 0); c.file < 0 {
			raw.Close()
			return errors.New("the HDF5 library cannot open it")
		}
		return nil
	})
	return c, err
}

// A Chunk is packed values, and the index of the first along each dimension.
type Chunk struct {
	Start  []int
	Packed []byte
}

// each calls the library for some chunks of a variable.
func (c *Chunks) each(name string, chunks []Chunk, call func(set C.int64_t, start *C.uint64_t, chunk *Chunk) C.int) error {
	return library.Do(func() error {
		if _, open := c.sets[name]; !open {
			c.sets[name] = C.dl_H5Dopen2(c.file, cString(name), 0)
		}
		for i := range chunks {
			start := make([]C.uint64_t, len(chunks[i].Start))
			for axis, index := range chunks[i].Start {
				start[axis] = C.uint64_t(index)
			}
			if call(c.sets[name], &start[0], &chunks[i]) < 0 {
				return fmt.Errorf("the HDF5 library fails at a chunk of %s", name)
			}
		}
		return nil
	})
}

// Write stores chunks of a variable, and passes over those that are empty.
func (c *Chunks) Write(name string, chunks []Chunk) error {
	return c.each(name, chunks, func(set C.int64_t, start *C.uint64_t, chunk *Chunk) C.int {
		if len(chunk.Packed) == 0 {
			return 0
		}
		return C.dl_H5Dwrite_chunk(set, 0, 0, start, C.size_t(len(chunk.Packed)), unsafe.Pointer(&chunk.Packed[0]))
	})
}

// Read fills in chunks of a variable. Those that were never written stay empty.
func (c *Chunks) Read(name string, chunks []Chunk) error {
	return c.each(name, chunks, func(set C.int64_t, start *C.uint64_t, chunk *Chunk) C.int {
		var skipped C.uint
		var address, size C.uint64_t
		if status := C.dl_H5Dget_chunk_info_by_coord(set, start, &skipped, &address, &size); status < 0 || size == 0 {
			return status
		}
		chunk.Packed = make([]byte, size)
		if _, err := c.raw.ReadAt(chunk.Packed, int64(address)); err != nil || skipped != 0 {
			return -1
		}
		return 0
	})
}

// Close releases the file.
func (c *Chunks) Close() error {
	c.raw.Close()
	return library.Do(func() error {
		for _, set := range c.sets {
			C.dl_H5Dclose(set)
		}
		if C.dl_H5Fclose(c.file) < 0 {
			return errors.New("the HDF5 library cannot finish it")
		}
		return nil
	})
}

// A Packer does what HDF5's shuffle and deflate filters do.
type Packer struct{ shuffled, packed []byte }

// Pack returns a new slice.
func (p *Packer) Pack(values array.Array) []byte {
	data, size, n := values.Bytes, values.Kind.Size(), values.Len()
	room := len(data) + len(data)/100 + 128
	p.shuffled = slices.Grow(p.shuffled[:0], len(data))[:len(data)]
	p.packed = slices.Grow(p.packed[:0], room)[:room]
	if size > 1 {
		for b := range size {
			plane := p.shuffled[b*n:][:n]
			for i := range plane {
				plane[i] = data[i*size+b]
			}
		}
		data = p.shuffled
	}
	return append([]byte(nil), libdeflate.Zlib(p.packed, data)...)
}

// Unpack is the inverse of Pack, and reports whether the chunk has just that many values.
func (p *Packer) Unpack(values array.Array, packed []byte) bool {
	data, size, n := values.Bytes, values.Kind.Size(), values.Len()
	if size == 1 {
		return libdeflate.Unzlib(data, packed)
	}
	p.shuffled = slices.Grow(p.shuffled[:0], len(data))[:len(data)]
	if !libdeflate.Unzlib(p.shuffled, packed) {
		return false
	}
	for b := range size {
		for i, part := range p.shuffled[b*n:][:n] {
			data[i*size+b] = part
		}
	}
	return true
}
