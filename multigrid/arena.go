package multigrid

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
)

// residentCells is how many cells are worked on before mapped pages are given back.
const residentCells = 4 << 20

// arena hands out zeroed arrays outside the Go heap, which would otherwise grow to twice
// their size. If spill is set they are mapped files, of which little stays resident.
type arena struct {
	spill   bool
	dir     string
	mapped  [][]byte
	touched atomic.Int64
}

func (a *arena) allocate(n int) ([]float32, error) {
	if n < 1<<16 {
		return make([]float32, n), nil
	}
	var memory []byte
	var err error
	if a.spill {
		memory, err = mapScratch(a.dir, 4*n)
	} else {
		memory, err = planes.MapHuge(4 * n)
	}
	if err != nil {
		return nil, fmt.Errorf("multigrid: no room for an array of %d MiB: %w", n>>18, err)
	}
	a.mapped = append(a.mapped, memory)
	return unsafe.Slice((*float32)(unsafe.Pointer(&memory[0])), n), nil
}

func mapScratch(dir string, size int) ([]byte, error) {
	f, err := files.Spool(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// Writing the zeros makes a full disk an error here, and not a signal later.
	zeros := make([]byte, 1<<20)
	for left := size; left > 0; left -= len(zeros) {
		if _, err := f.Write(zeros[:min(left, len(zeros))]); err != nil {
			return nil, err
		}
	}
	return unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// touch notes work on some cells. Now and then it unmaps the pages of spilled arrays; their contents stay.
func (a *arena) touch(cells int) {
	if a.spill && a.touched.Add(int64(cells)) > residentCells {
		a.touched.Store(0)
		for _, memory := range a.mapped {
			_ = unix.Madvise(memory, unix.MADV_DONTNEED) // only advice
		}
	}
}

// freeExcept frees all arrays but keep, which may be nil.
func (a *arena) freeExcept(keep []float32) {
	a.mapped = slices.DeleteFunc(a.mapped, func(memory []byte) bool {
		return unsafe.Pointer(&memory[0]) != unsafe.Pointer(unsafe.SliceData(keep)) && unix.Munmap(memory) == nil
	})
}
