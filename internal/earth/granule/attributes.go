package granule

import (
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/proj"
)

// mendAttributes states in CF's way what other programs leave implied, or write as text.
func (f *File) mendAttributes() {
	for _, v := range f.header.Variables {
		numbersFromText(v)
		if f.hdf == nil {
			dropStaleRange(v)
		}
		f.linkMapping(v)
		f.nameAngles(v)
	}
}

// numbersFromText reads such as missing_value = "-9999.f", which would otherwise be taken for data.
func numbersFromText(v *array.Variable) {
	for i, a := range v.Attributes {
		if !slices.Contains([]string{"_fillvalue", "missing_value", "scale_factor", "add_offset"}, strings.ToLower(a.Name)) {
			continue
		}
		if number, err := strconv.ParseFloat(strings.TrimRight(strings.Trim(a.Text, " \x00"), "fF"), 64); err == nil {
			v.Attributes[i] = array.Numbers(a.Name, array.Float64, number)
		}
	}
}

// dropStaleRange removes the limits that xarray and NCO leave behind: those of packed 16-bit numbers on
// a variable that they have unpacked, and those of an axis, whose longitudes may since have been shifted.
func dropStaleRange(v *array.Variable) {
	isAxis := len(v.Dims) == 1 && baseName(v.Name) == v.Dims[0].Name
	unpacked := v.Kind >= array.Float32 && v.Attributes.Number("scale_factor", 1) == 1 && v.Attributes.Number("add_offset", 0) == 0
	v.Attributes = slices.DeleteFunc(v.Attributes, func(a array.Attribute) bool {
		isLimit := slices.Contains([]string{"valid_range", "valid_min", "valid_max"}, a.Name)
		return isLimit && (isAxis || unpacked && (a.Values.Kind == array.Int16 || a.Values.Kind == array.Uint16))
	})
}

// linkMapping finds the system among the coordinates. Arithmetic in xarray drops grid_mapping, and keeps rioxarray's spatial_ref there.
func (f *File) linkMapping(v *array.Variable) {
	for name := range strings.FieldsSeq(v.Attributes.Text("coordinates")) {
		if c := f.find(name); c != nil && proj.WKTOf(c.Attributes) != "" && v.Attributes.Find("grid_mapping").Name == "" {
			v.Attributes = append(v.Attributes, array.Text("grid_mapping", name))
		}
	}
}

// nameAngles marks the bare axes x and y of a geographic system.
func (f *File) nameAngles(v *array.Variable) {
	mapping := f.header.Variable(v.Attributes.Text("grid_mapping"))
	if mapping == nil || mapping.Attributes.Text("grid_mapping_name") != "latitude_longitude" {
		return
	}
	for name, angle := range map[string]string{"x": "longitude", "y": "latitude"} {
		if c := f.header.Variable(name); c != nil && c.Attributes.Find("standard_name").Name == "" {
			c.Attributes = append(c.Attributes, array.Text("standard_name", angle))
		}
	}
}
