package array

import (
	"fmt"
	"slices"
	"strings"
)

// Limits on what a file may claim.
const (
	MaxReadBytes      = 1 << 30
	MaxAttributeBytes = 16 << 20
)

// An Attribute is text or numbers.
type Attribute struct {
	Name   string
	Text   string
	Values Array // of Kind 0 for text
}

// Text returns a text attribute.
func Text(name, text string) Attribute { return Attribute{Name: name, Text: text} }

// Numbers returns a numeric attribute.
func Numbers(name string, kind Kind, values ...float64) Attribute {
	return Attribute{Name: name, Values: From(kind, values...)}
}

// Attributes are those of a variable or a file.
type Attributes []Attribute

// Find returns the attribute of that name, in any letter case, or the zero Attribute.
func (as Attributes) Find(name string) Attribute {
	if i := slices.IndexFunc(as, func(a Attribute) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		return as[i]
	}
	return Attribute{}
}

// Text returns a text attribute without its padding, or "".
func (as Attributes) Text(name string) string { return strings.Trim(as.Find(name).Text, " \x00") }

// Number returns the first value of a numeric attribute, or otherwise.
func (as Attributes) Number(name string, otherwise float64) float64 {
	if values := as.Find(name).Values; values.Len() > 0 {
		return values.Floats()[0]
	}
	return otherwise
}

// A Dim is a named direction of a variable.
type Dim struct {
	Name      string
	Size      int
	Unlimited bool // records are added along it
}

// A Variable describes an array in a file. Its last dimension varies fastest.
type Variable struct {
	Name       string
	Kind       Kind
	Dims       []Dim
	Attributes Attributes
}

// Shape is the size of each dimension.
func (v *Variable) Shape() []int {
	shape := make([]int, len(v.Dims))
	for i, d := range v.Dims {
		shape[i] = d.Size
	}
	return shape
}

// Allocate returns room for a block of the variable, unless that is over [MaxReadBytes].
func (v *Variable) Allocate(count []int) (Array, error) {
	if v.Kind == 0 {
		return Array{}, fmt.Errorf("%s does not hold numbers", v.Name)
	}
	bytes := v.Kind.Size()
	for _, n := range count {
		if n < 0 || n > 0 && bytes > MaxReadBytes/n {
			return Array{}, fmt.Errorf("%s claims the size %v, over the limit of %d MiB for one read", v.Name, count, MaxReadBytes>>20)
		}
		bytes *= n
	}
	return New(v.Kind, bytes/v.Kind.Size()), nil
}

// A Header is what a file says of itself.
type Header struct {
	Attributes Attributes
	Variables  []*Variable
}

// Variable returns the first variable of that name, or nil.
func (h *Header) Variable(name string) *Variable {
	if i := slices.IndexFunc(h.Variables, func(v *Variable) bool { return v.Name == name }); i >= 0 {
		return h.Variables[i]
	}
	return nil
}

// Data is a variable with its values, to be written.
type Data struct {
	Variable
	Values Array
}
