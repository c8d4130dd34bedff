package dap

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// MaxConstraintBytes limits a request's query.
const MaxConstraintBytes = 16 << 10

// A span is count indexes along one dimension.
type span struct{ start, stride, count int }

// extent is the length from the first index to the last.
func (s span) extent() int { return (s.count-1)*s.stride + 1 }

// A slab is part of a variable.
type slab struct {
	*variable
	spans []span
}

func whole(v *variable) slab {
	s := slab{variable: v}
	for _, dim := range v.dims {
		s.spans = append(s.spans, span{0, 1, dim.Size})
	}
	return s
}

// size is the number of values, or at least 2^40.
func (s slab) size() int {
	size := 1.0
	for _, span := range s.spans {
		size = min(size*float64(span.count), 1<<40)
	}
	return int(size)
}

// project reads a list such as "tas[0:2:10][3],lat". The slabs come in the file's order.
func (d *Dataset) project(query string) ([]slab, error) {
	constraint, err := url.PathUnescape(query)
	if err != nil {
		return nil, errors.New("the constraint has a % that starts no escape")
	}
	if strings.ContainsAny(constraint, "&(") {
		return nil, errors.New("selections and functions are not offered; name variables and slices, as in tas[0:2:10]")
	}
	chosen := make([]slab, len(d.variables))
	if strings.TrimSpace(constraint) == "" {
		for i, v := range d.variables {
			chosen[i] = whole(v)
		}
		return chosen, nil
	}
	for clause := range strings.SplitSeq(constraint, ",") {
		name, _, _ := strings.Cut(clause, "[")
		brackets := strings.TrimSpace(clause[len(name):])
		i := d.find(strings.TrimSpace(name))
		if plain, err := url.PathUnescape(name); i < 0 && err == nil {
			i = d.find(plain) // it was written as the DDS has it, and then escaped for the address
		}
		if i < 0 {
			return nil, fmt.Errorf("no variable %q", name)
		}
		s, err := slice(d.variables[i], brackets)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", clause, err)
		}
		if chosen[i].variable != nil && !slices.Equal(chosen[i].spans, s.spans) {
			return nil, fmt.Errorf("%s is asked for twice, with different slices", name)
		}
		chosen[i] = s
	}
	return slices.DeleteFunc(chosen, func(s slab) bool { return s.variable == nil }), nil
}

func slice(v *variable, brackets string) (slab, error) {
	s := whole(v)
	for axis := 0; brackets != ""; axis++ {
		inside, rest, closed := strings.Cut(brackets[1:], "]")
		if brackets[0] != '[' || !closed {
			return s, errors.New("write each slice as [index], [first:last] or [first:stride:last]")
		}
		if axis == len(v.dims) {
			return s, fmt.Errorf("the variable has %d dimensions", len(v.dims))
		}
		var numbers []int
		for word := range strings.SplitSeq(inside, ":") {
			n, err := strconv.ParseUint(strings.TrimSpace(word), 10, 62)
			if err != nil || len(numbers) == 3 {
				return s, errors.New("a slice has one, two or three whole numbers, none negative")
			}
			numbers = append(numbers, int(n))
		}
		first, stride, last := numbers[0], 1, numbers[len(numbers)-1]
		if len(numbers) == 3 {
			stride = numbers[1]
		}
		if dim := v.dims[axis]; stride == 0 || first > last || last >= dim.Size {
			return s, fmt.Errorf("%s runs from 0 to %d, upwards and with a stride of at least 1", dim.Name, dim.Size-1)
		}
		s.spans[axis] = span{first, min(stride, last-first+1), (last-first)/stride + 1}
		brackets = rest
	}
	return s, nil
}
