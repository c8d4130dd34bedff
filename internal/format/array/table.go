package array

// Patterns lists every value of a kind of 8 or 16 bits, in the order of their bits. A table for [Array.Screen] or [Look] is made of it.
func Patterns(kind Kind) []float64 {
	all := New(kind.Unsigned(), 1<<(8*kind.Size()))
	values := make([]float64, all.Len())
	for i := range values {
		values[i] = float64(i)
	}
	all.Set(0, values)
	Array{kind, all.Bytes}.Get(0, values)
	return values
}

// Screen sets each index to -1 if marks has -1 for the value at first+index. The other marks are 0.
func (a Array) Screen(first int, indexes []int32, marks []int8) {
	if a.Kind.Size() == 1 {
		screen(view[uint8](a)[first:], indexes, marks)
	} else {
		screen(view[uint16](a)[first:], indexes, marks)
	}
}

func screen[T uint8 | uint16](values []T, indexes []int32, marks []int8) {
	for i, index := range indexes {
		if uint(index) < uint(len(values)) {
			indexes[i] = index | int32(marks[values[index]])
		}
	}
}

// Look fills out with what a table has for the values from start on.
func Look[T any](a Array, start int, table, out []T) {
	if a.Kind.Size() == 1 {
		look(view[uint8](a)[start:], table, out)
	} else {
		look(view[uint16](a)[start:], table, out)
	}
}

func look[S uint8 | uint16, T any](values []S, table, out []T) {
	for i, v := range values[:len(out)] {
		out[i] = table[v]
	}
}

// Values gives the array as a slice of its kind's Go type.
func Values[T Number](a Array) []T { return view[T](a) }
