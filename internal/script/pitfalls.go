package script

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/script/operands"
)

// NCO gives its output the first input's attributes, and knows missing values only by _FillValue. So
// with some inputs it ends with status 0 and wrong numbers. The tests show each case with NCO itself.

// An operand is one variable of one input.
type operand struct {
	*array.Variable
	file *netcdf.File
	name string // of the file
}

// findPitfall returns why NCO would get a command wrong, or nil. pathOf says where an input is.
func findPitfall(c operands.Combination, pathOf func(name string) string) error {
	first := map[string]operand{}
	for _, name := range c.Inputs {
		file, err := netcdf.Open(pathOf(name))
		if err != nil {
			continue // NCO has its own say
		}
		for _, v := range file.Variables {
			if err != nil || !isCombined(c, v) {
				continue
			}
			next := operand{v, file, name}
			if _, seen := first[v.Name]; !seen {
				first[v.Name] = next
			}
			err = cmp.Or(checkNumbers(c, first[v.Name], next), checkMissing(c, first[v.Name], next), checkUnits(c, first[v.Name], next))
		}
		file.Close()
		if err != nil {
			return fmt.Errorf("%s would give wrong values: %w", c.Operator, err)
		}
	}
	return nil
}

// isCombined leaves out what the operator only copies from its first input.
func isCombined(c operands.Combination, v *array.Variable) bool {
	base := v.Name[strings.LastIndex(v.Name, "/")+1:]
	isCoordinate := len(v.Dims) == 1 && v.Dims[0].Name == base
	if c.Operator == "ncrcat" || c.Operator == "ncra" {
		return len(v.Dims) > 0 && v.Dims[0].Unlimited && (isCoordinate || c.Selects(v.Name))
	}
	return !isCoordinate && c.Selects(v.Name)
}

func (o operand) packing() [2]float64 {
	return [2]float64{o.Attributes.Number("scale_factor", 1), o.Attributes.Number("add_offset", 0)}
}

func (o operand) isPacked() bool { return o.packing() != [2]float64{1, 0} }

func checkNumbers(c operands.Combination, first, next operand) error {
	const unpack = "unpack the files first with ncpdq -U"
	hasFractions := next.isPacked() || !next.Kind.IsInteger()
	switch {
	case c.Copies() && first.packing() != next.packing():
		return fmt.Errorf("%s is packed differently in %s and %s; %s", first.Name, first.name, next.name, unpack)
	case c.Operator == "ncflint" && first.isPacked() && first.Kind.IsInteger():
		return fmt.Errorf("%s is packed in %s, and would be rounded to whole numbers; %s", first.Name, first.name, unpack)
	case c.Operator != "ncbo" && first.Kind.IsInteger() && !first.isPacked() && hasFractions:
		return fmt.Errorf("%s has whole numbers in %s, so those of %s would be rounded; convert it first with ncap2 -s '%[1]s=float(%[1]s)'",
			first.Name, first.name, next.name)
	}
	return nil
}

// markers returns the stored values that mean no data. NaN needs no attribute to be understood.
func (o operand) markers(attributes ...string) (values []float64) {
	for _, name := range attributes {
		if value := o.Attributes.Number(name, math.NaN()); !math.IsNaN(value) {
			if o.Kind == array.Float32 {
				value = float64(float32(value))
			}
			values = append(values, value)
		}
	}
	return values
}

func checkMissing(c operands.Combination, first, next operand) error {
	var understood []float64
	switch {
	case c.Copies():
		understood = first.markers("_FillValue", "missing_value")
	case !math.IsInf(first.Attributes.Number("_FillValue", math.Inf(1)), 1):
		understood = next.markers("_FillValue")
	}
	for _, marker := range next.markers("_FillValue", "missing_value") {
		if !slices.Contains(understood, marker) && next.holds(marker) {
			return fmt.Errorf("%s marks missing values with %g in %s, and NCO would take them for data; "+
				"give it one _FillValue in all inputs first, with ncatted -a _FillValue,%[1]s,o,d,%[2]g", next.Name, marker, next.name)
		}
	}
	return nil
}

// holds reads the variable a step of its first dimension at a time.
func (o operand) holds(value float64) bool {
	start, count := make([]int, len(o.Dims)), o.Shape()
	steps := 1
	if len(count) > 1 {
		steps, count[0] = count[0], 1
	}
	for step := range steps {
		if steps > 1 {
			start[0] = step
		}
		values, err := o.file.Read(o.Variable, start, count)
		if err != nil || slices.Contains(values.Floats(), value) {
			return true // what cannot be read may hold it
		}
	}
	return false
}

// sameThing gives one name to the spellings of common units and calendars. Others are not compared.
var sameThing = map[string]string{
	"k": "K", "kelvin": "K", "degk": "K", "degc": "C", "deg_c": "C", "celsius": "C", "degree_celsius": "C", "degrees_c": "C", "degf": "F",
	"pa": "Pa", "hpa": "hPa", "mb": "hPa", "mbar": "hPa", "kpa": "kPa", "km": "km", "m": "m", "cm": "cm", "mm": "mm",
	"mm/day": "mm/day", "mm day-1": "mm/day", "kg m-2 s-1": "mm/s", "kg/m2/s": "mm/s", "%": "%", "percent": "%", "1": "1",
	"standard": "standard", "gregorian": "standard", "proleptic_gregorian": "standard", "julian": "julian",
	"noleap": "365", "365_day": "365", "all_leap": "366", "366_day": "366", "360_day": "360",
}

func checkUnits(c operands.Combination, first, next operand) error {
	if c.Operator == "ncbo" { // a product or a ratio may have any two
		return nil
	}
	for _, attribute := range []string{"units", "calendar"} {
		a, b := first.Attributes.Text(attribute), next.Attributes.Text(attribute)
		if x, y := sameThing[strings.ToLower(a)], sameThing[strings.ToLower(b)]; x != y && x != "" && y != "" {
			return fmt.Errorf("%s has the %s %s in %s, and %s in %s; convert one of them first", first.Name, attribute, a, first.name, b, next.name)
		}
	}
	return nil
}
