// Package correction evaluates correctionlib's JSON, schema version 2, on whole columns. It also reads
// lists of certified luminosity blocks.
//
// A correction is a tree of nodes. A node gets the rows that reach it, and either gives them values or
// shares them out among its children.
package correction

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// The types of an Input.
const (
	Real   = "real"
	Int    = "int"
	String = "string"
)

// An Input is an argument of a correction.
type Input struct {
	Name, Type string
	Keys       []string // the strings that some category has
}

// A Correction is safe for concurrent use.
type Correction struct {
	Name   string
	Inputs []Input
	root   node
}

// A Column holds one input for each row.
type Column struct {
	Values  []float64
	Low     []float64 // what Values has rounded off whole numbers; may be nil
	Strings []string  // of a String input, whose Values are positions in this
}

func (c Column) whole(row int32) int64 {
	v := c.Values[row]
	whole := int64(v)
	if v >= 1<<63 { // an unsigned number keeps its bits
		whole = int64(v-1<<63) + math.MinInt64
	}
	if c.Low != nil {
		whole += int64(c.Low[row])
	}
	return whole
}

type node interface {
	// evaluate sets out for the given rows.
	evaluate(e *evaluation, rows []int32, out []float64)
}

// An evaluation is the state of one call.
type evaluation struct {
	*Correction
	columns []Column
	needed  []float64
	err     error
	floats  stack[float64]
	ints    stack[int32]
}

var evaluations = sync.Pool{New: func() any { return new(evaluation) }}

// Evaluate fills out. A row with an input of NaN gets NaN. So does one for which the correction has no value,
// and that is an error unless needed, which may be nil, is not above 0 there.
func (c *Correction) Evaluate(out []float64, columns []Column, needed []float64) error {
	e := evaluations.Get().(*evaluation)
	defer evaluations.Put(e)
	e.Correction, e.columns, e.needed, e.err = c, append(e.columns[:0], columns...), needed, nil
	e.floats.used, e.ints.used = 0, 0
	rows := e.ints.push(len(out))
	for i := range rows {
		rows[i] = int32(i)
	}
	for i, column := range columns {
		isInt := c.Inputs[i].Type == Int
		if !isInt && !math.IsNaN(floats.Sum(column.Values)) {
			continue
		}
		kept := rows[:0]
		for _, row := range rows {
			v := column.Values[row]
			if out[row] = math.NaN(); isInt && math.Abs(v-math.Trunc(v)) > 0 {
				e.fail(row, i, "and must be a whole number")
			} else if !math.IsNaN(v) {
				kept = append(kept, row)
			}
		}
		rows = kept
	}
	c.root.evaluate(e, rows, out)
	return e.err
}

// pick fills out with an input's value in each of the rows, which rise.
func (e *evaluation) pick(out []float64, input int, rows []int32) []float64 {
	column := e.columns[input].Values
	if len(rows) == len(column) {
		copy(out, column)
		return out
	}
	for i, row := range rows {
		out[i] = column[row]
	}
	return out
}

// matters reports whether a failure in a row would be the one to report.
func (e *evaluation) matters(row int32) bool {
	return e.err == nil && (e.needed == nil || e.needed[row] > 0)
}

func (e *evaluation) fail(row int32, input int, cause string) {
	if !e.matters(row) {
		return
	}
	column := e.columns[input]
	value := fmt.Sprint(column.Values[row])
	if e.Inputs[input].Type == String {
		value = fmt.Sprintf("%q", column.Strings[int(column.Values[row])])
	}
	e.err = fmt.Errorf("the input %s of the correction %s is %s, %s", e.Inputs[input].Name, e.Name, value, cause)
}

// A stack hands out scratch memory, which is given back by lowering used.
type stack[T any] struct {
	data []T
	used int
}

func (s *stack[T]) push(n int) []T {
	if s.used += n; s.used > len(s.data) {
		s.data = make([]T, 2*s.used)
	}
	return s.data[s.used-n : s.used : s.used]
}

// Table returns a correction that looks up values, with the last axis running fastest. Its edges must rise.
// A value outside an axis takes the nearest bin.
func Table(name string, edges [][]float64, values []float64) *Correction {
	b := &binning{flow: clamp}
	c := &Correction{Name: name, root: b}
	for i, edges := range edges {
		c.Inputs = append(c.Inputs, Input{Name: "xyzt"[i : i+1], Type: Real})
		b.axes = append(b.axes, axis{input: i, bins: len(edges) - 1, edges: edges})
	}
	for _, v := range values {
		b.add(constant(v))
	}
	b.add(nil)
	return c
}

// Histogram is a Table of cells in ROOT's order, with underflow and overflow.
func Histogram(name string, edges [][]float64, cells []float64) (*Correction, error) {
	bins := 1
	for _, edges := range edges {
		if len(edges) < 2 || !isRising(edges) {
			return nil, fmt.Errorf("the edges of %s do not rise", name)
		}
		bins *= len(edges) - 1
	}
	values := make([]float64, bins)
	for i := range values {
		cell, bin := 0, i
		for _, edges := range slices.Backward(edges) {
			n := len(edges) - 1
			cell, bin = cell*(n+2)+bin%n+1, bin/n
		}
		values[i] = cells[cell]
	}
	return Table(name, edges, values), nil
}
