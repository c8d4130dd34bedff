package granule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
)

// A Rule says what scale_factor and add_offset mean. Products differ in it, under the same names.
type Rule string

// The rules. The empty Rule leaves the choice to the product.
const (
	ScaleFirst  Rule = "cf"
	OffsetFirst Rule = "hdf"
	Divide      Rule = "divide"
	AsStored    Rule = "none"
	// Reflectance takes a level 1B band's reflectance_scales in place of its radiance_scales.
	Reflectance Rule = "reflectance"
)

// Rules lists those that a user may ask for.
var Rules = []Rule{ScaleFirst, OffsetFirst, Divide, AsStored, Reflectance}

// Formula spells the rule out.
func (r Rule) Formula() string {
	return map[Rule]string{
		ScaleFirst: "stored * scale + offset", OffsetFirst: "scale * (stored - offset)",
		Divide: "(stored - offset) / scale", AsStored: "as stored",
	}[r]
}

// packing turns stored numbers into physical values.
type packing struct {
	rule          Rule
	kind          array.Kind // how to read the stored bits
	scale, offset float64    // value = stored*scale + offset
	low, high     float64    // the valid stored values
	fills         []float64
	categorical   bool
}

func (f *File) packingOf(v *array.Variable, rule Rule) packing {
	if rule == Reflectance {
		rule = ""
	}
	p := packing{rule: rule, kind: v.Kind, scale: v.Attributes.Number("scale_factor", 1), offset: v.Attributes.Number("add_offset", 0)}
	switch {
	case p.scale == 1 && p.offset == 0, p.scale == 0:
		p.rule = AsStored
	case rule == "" && tilefile.IsTile(f.header.Attributes):
		p.rule = ScaleFirst
	case rule == "" && f.hdf == nil:
		p.rule = convertedRuleOf(f.shortName, p.scale, p.offset)
	case rule == "":
		p.rule = ruleOf(f.shortName, p.scale)
	}
	switch p.rule {
	case OffsetFirst:
		p.offset = 0 - p.offset*p.scale
	case Divide:
		p.scale, p.offset = 1/p.scale, 0-p.offset/p.scale
	case AsStored:
		p.scale, p.offset = 1, 0
	}
	p.categorical = isCategorical(v)
	p.readLimits(v, f.hdf == nil && f.tiff == nil)
	return p
}

// bandQuantity is "radiance" or "reflectance" for level 1B counts, which have a scale and offset for each band.
func (m *Image) bandQuantity(rule Rule) string {
	switch {
	case rule == AsStored || m.variable.Attributes.Find("radiance_scales").Name == "":
		return ""
	case rule == Reflectance:
		return "reflectance"
	}
	return "radiance"
}

// bandPacking is p for one of the selected layers.
func (m *Image) bandPacking(p packing, rule Rule, layer int) (packing, error) {
	quantity := m.bandQuantity(rule)
	if quantity == "" {
		return p, nil
	}
	a, band := m.variable.Attributes, max(m.layer, layer)
	scales, offsets := a.Find(quantity+"_scales").Values.Floats(), a.Find(quantity+"_offsets").Values.Floats()
	if band >= min(len(scales), len(offsets)) {
		return p, fmt.Errorf("%s has no %s_scales and %[2]s_offsets for layer %d; choose another rule with --unpack", m.variable.Name, quantity, band)
	}
	p.scale, p.offset = scales[band], -scales[band]*offsets[band]
	return p, nil
}

func (p *packing) readLimits(v *array.Variable, isNetCDF bool) {
	a := v.Attributes
	p.low, p.high = a.Number("valid_min", math.Inf(-1)), a.Number("valid_max", math.Inf(1))
	limits := a.Find("valid_range").Values
	if limits.Len() == 2 {
		p.low, p.high = limits.Floats()[0], limits.Floats()[1]
	} else {
		limits = a.Find("valid_max").Values
	}
	p.fills = append(a.Find("_FillValue").Values.Floats(), a.Find("missing_value").Values.Floats()...)
	if fill, ok := netcdf.DefaultFill(v.Kind); ok && isNetCDF && a.Find("_FillValue").Name == "" {
		p.fills = append(p.fills, fill)
	}

	span := math.Exp2(float64(8 * v.Kind.Size()))
	scale, offset := a.Number("scale_factor", 1), a.Number("add_offset", 0)
	switch {
	case v.Kind.IsSigned() && (p.low >= 0 && p.high < 0 || strings.EqualFold(a.Text("_Unsigned"), "true")):
		p.kind = v.Kind.Unsigned() // as in atmosphere QA, whose range is 0 to -1
		p.restate(func(x float64) float64 {
			if x < 0 && x >= -span/2 {
				return x + span
			}
			return x
		})
	case v.Kind == array.Float32: // the attributes may be doubles
		p.restate(func(x float64) float64 { return float64(float32(x)) })
	case isNetCDF && v.Kind.IsInteger() && limits.Kind >= array.Float32 && scale > 0 && p.rule != Divide && p.rule != OffsetFirst:
		// A range in the type of the unpacked values is about those, as in NCEP's files.
		p.low, p.high = math.Round((p.low-offset)/scale), math.Round((p.high-offset)/scale)
	}
	if p.categorical && p.low == 0 && p.high == span-1 { // every pattern of bits is valid, so MOD11's "fill" of 0 is the best quality
		p.fills = slices.DeleteFunc(p.fills, func(fill float64) bool { return fill == 0 })
	}
}

func (p *packing) restate(convert func(float64) float64) {
	p.low, p.high = convert(p.low), convert(p.high)
	for i, fill := range p.fills {
		p.fills[i] = convert(fill)
	}
}

// isCategorical reports whether a variable holds flags or classes, which must not be averaged.
func isCategorical(v *array.Variable) bool {
	a := v.Attributes
	// VIIRS's measured variables list their fill values as flags.
	flags, highest := a.Find("flag_values"), a.Number("valid_max", math.Inf(1))
	onlyFills := flags.Values.Len() > 0 && slices.Min(flags.Values.Floats()) > highest
	if flags.Name != "" && !onlyFills || a.Find("flag_masks").Name != "" || a.Text("standard_name") == "time" {
		return true
	}
	if !v.Kind.IsInteger() || a.Number("scale_factor", 1) != 1 {
		return false
	}
	if strings.HasPrefix(baseName(v.Name), "Clear_sky_") { // MOD11's bit for each day
		return true
	}
	words := strings.FieldsFunc(strings.ToLower(baseName(v.Name)+" "+a.Text("units")), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix(word, "mask") || strings.HasSuffix(word, "flag") || strings.HasSuffix(word, "flags") || slices.Contains([]string{
			"qa", "qc", "quality", "qf", "bitfield", "bitmap", "bit", "bits", "class", "classes", "rank", "state", "lc", "lw", "type", "phase",
		}, word)
	})
}

// unpack converts stored values in place.
func (p *packing) unpack(values []float64) {
	low, high, scale, offset, nan := p.low, p.high, p.scale, p.offset, math.NaN()
	for _, fill := range p.fills {
		if fill >= low && fill <= high {
			for i, v := range values {
				if v == fill {
					values[i] = nan
				}
			}
		}
	}
	for i, v := range values {
		if v >= low && v <= high {
			values[i] = v*scale + offset
		} else {
			values[i] = nan
		}
	}
}

// overlayer copies stored numbers to cells of the packing's encoding, as [array.Array.Overlay] does.
// It is nil unless they need only the test of one range and one fill value.
func (p *packing) overlayer() func(cells array.Array, start int, from array.Array, first int, pixels []int32) {
	const beyond = 1 << 33 // any integer of 32 bits
	e := p.encoding()
	if !e.Kind.IsInteger() {
		e.Fill = slices.Concat(p.fills, []float64{math.NaN()})[0]
	}
	otherFill := func(fill float64) bool { return fill != e.Fill && fill >= p.low && fill <= p.high }
	switch {
	case e.Kind != p.kind || slices.ContainsFunc(p.fills, otherFill):
	case e.Kind.IsInteger() && math.Ceil(p.low) <= p.high:
		valid := array.Valid{Low: int64(max(math.Ceil(p.low), -beyond)), High: int64(min(math.Floor(p.high), beyond)), Fill: int64(e.Fill)}
		return func(cells array.Array, start int, from array.Array, first int, pixels []int32) {
			cells.Overlay(start, from, first, pixels, valid)
		}
	case !e.Kind.IsInteger() && p.scale == 1 && p.offset == 0:
		return func(cells array.Array, start int, from array.Array, first int, pixels []int32) {
			cells.OverlayFloats(start, from, first, pixels, p.low, p.high, e.Fill)
		}
	}
	return nil
}

// encoding stores the physical values again without loss, with room for a fill value.
func (p *packing) encoding() tilefile.Encoding {
	e := tilefile.Encoding{Kind: p.kind, Scale: p.scale, Offset: p.offset}
	if !p.kind.IsInteger() {
		return tilefile.Encoding{Kind: p.kind}
	}
	if p.kind.Size() == 8 {
		return tilefile.Encoding{Kind: array.Float64}
	}
	for _, e.Fill = range p.fills {
		if array.From(p.kind, e.Fill).Floats()[0] == e.Fill {
			return e
		}
	}
	switch p.kind.Size() {
	case 1:
		e.Kind, e.Fill = array.Int16, math.MinInt16
	case 2:
		e.Kind, e.Fill = array.Int32, math.MinInt32
	default:
		return tilefile.Encoding{Kind: array.Float64}
	}
	return e
}
