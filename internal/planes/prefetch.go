package planes

import "unsafe"

// Prefetch starts to load values into the cache. It serves rows that lie too far apart for the processor to foresee.
func Prefetch[T any](values []T) {
	var one T
	prefetch(unsafe.Pointer(unsafe.SliceData(values)), len(values)*int(unsafe.Sizeof(one)))
}
