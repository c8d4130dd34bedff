// Package array is the data model that HDF4 and netCDF files share: typed arrays,
// attributes and variables.
package array

import (
	"math"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Kind is a type of number. The zero Kind is anything else, such as text.
type Kind uint8

// The kinds.
const (
	Int8 Kind = iota + 1
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
)

// Size is the number of bytes in one value.
func (k Kind) Size() int { return [...]int{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[k] }

// IsInteger reports whether k holds whole numbers.
func (k Kind) IsInteger() bool { return k >= Int8 && k <= Uint64 }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool { return k.IsInteger() && k%2 == 1 }

// Unsigned is the unsigned kind of the same size as a signed one, and otherwise k.
func (k Kind) Unsigned() Kind {
	if k.IsSigned() {
		return k + 1
	}
	return k
}

// Number is the Go types of the kinds.
type Number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// An Array is numbers of one kind, in the machine's byte order.
type Array struct {
	Kind  Kind
	Bytes []byte
}

// New returns n zeros.
func New(kind Kind, n int) Array {
	words := make([]uint64, (n*kind.Size()+7)/8+1) // aligned for every kind, and with room for a vector's last load
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
	adviseHuge(bytes)
	return Array{kind, bytes[:n*kind.Size()]}
}

// adviseHuge asks for huge pages under a large array, since faults on small ones cost as much as resampling it.
// The heap's arenas are aligned to them, so rounding outwards stays inside it.
func adviseHuge(bytes []byte) {
	const page = 2 << 20
	if len(bytes) >= page {
		start := uintptr(unsafe.Pointer(&bytes[0]))
		from, to := start&^(page-1), (start+uintptr(len(bytes))+page-1)&^(page-1)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE) // only advice
	}
}

// From converts values, which must fit the kind.
func From(kind Kind, values ...float64) Array {
	a := New(kind, len(values))
	a.Set(0, values)
	return a
}

// Len is the number of values.
func (a Array) Len() int { return len(a.Bytes) / a.Kind.Size() }

// Pointer is the address of the first value, for C.
func (a Array) Pointer() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(a.Bytes)) }

// Floats returns all the values.
func (a Array) Floats() []float64 {
	out := make([]float64, a.Len())
	a.Get(0, out)
	return out
}

// Get fills out with the values from index start on.
func (a Array) Get(start int, out []float64) { a.typed().get(start, out) }

// Set stores values from index start on. They must fit the kind.
func (a Array) Set(start int, values []float64) { a.typed().set(start, values) }

// Pack is Set for physical values. An integer kind gets the nearest to (value - offset) / scale, or fill for NaN.
func (a Array) Pack(start int, values []float64, scale, offset, fill float64) {
	if a.Kind.IsInteger() {
		a.typed().pack(start, values, 1/scale, offset, fill)
	} else {
		a.Set(start, values)
	}
}

// Gather sets out[i] to the value at start + indexes[i]*stride, or to NaN for a negative index.
func (a Array) Gather(start, stride int, indexes []int32, out []float64) {
	a.typed().gather(start, stride, indexes, out)
}

type accessor interface {
	get(start int, out []float64)
	set(start int, values []float64)
	pack(start int, values []float64, perStep, offset, fill float64)
	gather(start, stride int, indexes []int32, out []float64)
}

func (a Array) typed() accessor {
	switch a.Kind {
	case Int8:
		return view[int8](a)
	case Int16:
		return view[int16](a)
	case Uint16:
		return view[uint16](a)
	case Int32:
		return view[int32](a)
	case Uint32:
		return view[uint32](a)
	case Int64:
		return view[int64](a)
	case Uint64:
		return view[uint64](a)
	case Float32:
		return view[float32](a)
	case Float64:
		return view[float64](a)
	}
	return view[uint8](a)
}

type numbers[T Number] []T

func view[T Number](a Array) numbers[T] { return unsafe.Slice((*T)(a.Pointer()), a.Len()) }

func (n numbers[T]) get(start int, out []float64) {
	for i, v := range n[start:][:len(out)] {
		out[i] = float64(v)
	}
}

func (n numbers[T]) set(start int, values []float64) {
	n = n[start:][:len(values)]
	for i, v := range values {
		n[i] = T(v)
	}
}

func (n numbers[T]) pack(start int, values []float64, perStep, offset, fill float64) {
	const rounder = 3 << 51 // adding it leaves no fraction, and ties go to the even
	n, missing := n[start:][:len(values)], T(fill)
	for i, v := range values {
		if v == v {
			n[i] = T(float64((v-offset)*perStep) + rounder - rounder)
		} else {
			n[i] = missing
		}
	}
}

func (n numbers[T]) gather(start, stride int, indexes []int32, out []float64) {
	out, nan := out[:len(indexes)], math.NaN()
	for i, index := range indexes {
		if index < 0 {
			out[i] = nan
		} else {
			out[i] = float64(n[start+int(index)*stride])
		}
	}
}
