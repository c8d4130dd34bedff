package dap

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
)

func isPlain(c byte) bool {
	letter := c | 0x20
	return letter >= 'a' && letter <= 'z' || c >= '0' && c <= '9' || strings.IndexByte("_-+", c) >= 0
}

// plainStart keeps a name from starting with an escape, for which netCDF's client would refuse the whole file.
func plainStart(name string) string {
	if name == "" || isPlain(name[0]) {
		return name
	}
	return "_" + name
}

// identifier escapes what the grammar reserves in a name.
func identifier(name string) string {
	var b strings.Builder
	for _, c := range []byte(plainStart(name)) {
		if isPlain(c) {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\x00", "")

func quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// Error is the body of a response that refuses a request.
func Error(code int, message string) string {
	return fmt.Sprintf("Error {\n    code = %d;\n    message = %s;\n};\n", code, quote(message))
}

func (d *Dataset) dds(slabs []slab) string {
	var b strings.Builder
	b.WriteString("Dataset {\n")
	for _, s := range slabs {
		fmt.Fprintf(&b, "    %s %s", typeNames[sentAs[s.kind]], identifier(s.name))
		for axis, span := range s.spans {
			fmt.Fprintf(&b, "[%s = %d]", identifier(s.dims[axis].Name), span.count)
		}
		b.WriteString(";\n")
	}
	fmt.Fprintf(&b, "} %s;\n", strings.ReplaceAll(identifier(d.name), "%2E", "."))
	return b.String()
}

func (d *Dataset) das() string {
	var b strings.Builder
	b.WriteString("Attributes {\n")
	for _, v := range d.variables {
		attributes := slices.Clone(v.attributes)
		if v.kind == 0 {
			attributes = append(attributes, array.Numbers("DODS.strlen", array.Int32, float64(max(1, v.textDim.Size))))
		}
		if v.textDim.Name != "" {
			attributes = append(attributes, array.Text("DODS.dimName", v.textDim.Name))
		}
		writeContainer(&b, identifier(v.name), attributes)
	}
	global := slices.Clone(d.file.Attributes)
	if d.leftOut != nil {
		global = append(global, array.Text("dap_left_out", strings.Join(d.leftOut, "\n")))
	}
	writeContainer(&b, "NC_GLOBAL", global)
	if record := d.recordDimension(); record != "" {
		writeContainer(&b, "DODS_EXTRA", array.Attributes{array.Text("Unlimited_Dimension", identifier(record))})
	}
	b.WriteString("}\n")
	return b.String()
}

// recordDimension is the first unlimited one that leads every variable that has it, as the classic model demands.
func (d *Dataset) recordDimension() string {
	for _, v := range d.variables {
		if len(v.dims) == 0 || !v.dims[0].Unlimited {
			continue
		}
		trails := func(other *variable) bool { return len(other.dims) > 1 && slices.Contains(other.dims[1:], v.dims[0]) }
		if !slices.ContainsFunc(d.variables, trails) {
			return v.dims[0].Name
		}
	}
	return ""
}

func writeContainer(b *strings.Builder, name string, attributes array.Attributes) {
	fmt.Fprintf(b, "    %s {\n", name)
	for _, a := range attributes {
		kind, values := attributeValues(a)
		fmt.Fprintf(b, "        %s %s %s;\n", typeNames[kind], strings.ReplaceAll(identifier(a.Name), "%2E", "."), strings.Join(values, ", "))
	}
	b.WriteString("    }\n")
}

func attributeValues(a array.Attribute) (kind array.Kind, values []string) {
	stored := a.Values.Kind
	if stored == 0 {
		return 0, []string{quote(a.Text)}
	}
	if isLong(stored) && a.Name != "_FillValue" {
		words := slices.Collect(slices.Chunk(a.Values.Bytes, 8))
		if slices.ContainsFunc(words, func(word []byte) bool { return !isExact(stored, word) }) {
			for _, word := range words {
				values = append(values, quote(longText(stored, word)))
			}
			return 0, values
		}
	}
	kind = sentAs[stored]
	for _, value := range a.Values.Floats() {
		values = append(values, number(kind, value))
	}
	return kind, values
}

func number(kind array.Kind, value float64) string {
	switch {
	case kind.IsInteger():
		return strconv.Itoa(int(value))
	case math.IsInf(value, 1):
		return "Inf"
	}
	// Clients read a Float32 as a double first, so it gets a double's digits.
	return strconv.FormatFloat(value, 'g', -1, 64)
}
