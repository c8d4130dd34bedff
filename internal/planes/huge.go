package planes

import "golang.org/x/sys/unix"

// MapHuge maps zeroed memory outside the Go heap, for unix.Munmap to free. It asks for huge
// pages, because each row of a window into a wide image is otherwise on a page of its own.
func MapHuge(size int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
	}
	return memory, err
}
