package root

import "math"

// A Type is how one value is stored.
type Type uint8

// The types. Text is a list of bytes.
const (
	Unsupported Type = iota
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	Text
)

var types = [...]struct {
	name string
	size int
}{
	{"unsupported", 0}, {"bool", 1}, {"int8", 1}, {"uint8", 1}, {"int16", 2}, {"uint16", 2}, {"int32", 4},
	{"uint32", 4}, {"int64", 8}, {"uint64", 8}, {"float32", 4}, {"float64", 8}, {"string", 1},
}

func (t Type) String() string { return types[t].name }

// Size is the number of bytes in a value.
func (t Type) Size() int { return types[t].size }

// IsInteger reports whether the type holds whole numbers.
func (t Type) IsInteger() bool { return Int8 <= t && t <= Uint64 }

// Decode fills out from the stored values in raw. Past 2^53, whole numbers also need DecodeLow.
func (t Type) Decode(out []float64, raw []byte) {
	switch t {
	case Bool:
		for i, c := range raw[:len(out)] {
			out[i] = float64(min(c, 1))
		}
	case Int8:
		for i, c := range raw[:len(out)] {
			out[i] = float64(int8(c))
		}
	case Uint8, Text:
		for i, c := range raw[:len(out)] {
			out[i] = float64(c)
		}
	case Int16:
		for i := range out {
			out[i] = float64(int16(big.Uint16(raw[2*i:])))
		}
	case Uint16:
		for i := range out {
			out[i] = float64(big.Uint16(raw[2*i:]))
		}
	case Int32:
		for i := int32Vector(out, raw[:4*len(out)]); i < len(out); i++ {
			out[i] = float64(int32(big.Uint32(raw[4*i : 4*i+4])))
		}
	case Uint32:
		for i := range out {
			out[i] = float64(big.Uint32(raw[4*i : 4*i+4]))
		}
	case Int64:
		for i := range out {
			out[i] = float64(int64(big.Uint64(raw[8*i:])))
		}
	case Uint64:
		for i := range out {
			out[i] = float64(big.Uint64(raw[8*i:]))
		}
	case Float32:
		for i := float32Vector(out, raw[:4*len(out)]); i < len(out); i++ {
			out[i] = float64(math.Float32frombits(big.Uint32(raw[4*i : 4*i+4])))
		}
	case Float64:
		for i := range out {
			out[i] = math.Float64frombits(big.Uint64(raw[8*i : 8*i+8]))
		}
	}
}

// Whole returns one of the stored values of a type of whole numbers. A Uint64 keeps its bits.
func (t Type) Whole(raw []byte, i int) int64 {
	switch t {
	case Int8:
		return int64(int8(raw[i]))
	case Int16:
		return int64(int16(big.Uint16(raw[2*i:])))
	case Uint16:
		return int64(big.Uint16(raw[2*i:]))
	case Int32:
		return int64(int32(big.Uint32(raw[4*i:])))
	case Uint32:
		return int64(big.Uint32(raw[4*i:]))
	case Int64, Uint64:
		return int64(big.Uint64(raw[8*i:]))
	}
	return int64(raw[i])
}

// DecodeLow fills out with what Decode rounds off the values of an Int64 or Uint64.
func (t Type) DecodeLow(out []float64, raw []byte) {
	for i := range out {
		bits := big.Uint64(raw[8*i : 8*i+8])
		upper, lower := float64(bits>>32<<32), float64(uint32(bits))
		if t == Int64 {
			upper = float64(int64(bits >> 32 << 32))
		}
		out[i] = upper - (upper + lower) + lower
	}
}

// WholeBits returns the stored form of high + low in an Int64 or Uint64, and whether that holds it.
func (t Type) WholeBits(high, low float64) (bits uint64, fits bool) {
	least, end := 0.0, float64(1<<64)
	if t == Int64 {
		least, end = -1<<63, 1<<63
	}
	fits = (high > least || high == least && low >= 0) && (high < end || high == end && low < 0)
	upper := math.Floor(high / (1 << 32))
	return uint64(int64(upper))<<32 + uint64(int64(high-upper*(1<<32)+low)), fits
}

// Append adds values to raw in their stored form. NaN becomes 0 in a type that lacks it.
func (t Type) Append(raw []byte, values ...float64) []byte {
	for _, v := range values {
		var bits uint64
		switch {
		case t == Float32:
			bits = uint64(math.Float32bits(float32(v)))
		case t == Float64:
			bits = math.Float64bits(v)
		case v < 0:
			bits = uint64(int64(v))
		case v > 0:
			bits = uint64(v)
		}
		size := t.Size()
		raw = big.AppendUint64(raw, bits<<(64-8*size))
		raw = raw[:len(raw)-8+size]
	}
	return raw
}

func leafType(l *leafRecord) (Type, Packing) {
	if l.class == "TLeafF16" || l.class == "TLeafD32" {
		return packedType(l.class == "TLeafF16", l.title)
	}
	t := leafTypes[l.class]
	if l.unsigned && t.IsInteger() {
		t++
	}
	return t, Packing{}
}

var leafTypes = map[string]Type{
	"TLeafO": Bool, "TLeafB": Int8, "TLeafS": Int16, "TLeafI": Int32, "TLeafL": Int64, "TLeafG": Int64,
	"TLeafF": Float32, "TLeafD": Float64, "TLeafC": Text,
}

// memberTypes is indexed by ROOT's code for the type of a class member.
var memberTypes = [20]Type{
	1: Int8, 2: Int16, 3: Int32, 4: Int64, 5: Float32, 6: Int32, 8: Float64,
	11: Uint8, 12: Uint16, 13: Uint32, 14: Uint64, 16: Int64, 17: Uint64, 18: Bool,
}

func typeNamed(cppName string) Type {
	switch cppName {
	case "bool", "Bool_t":
		return Bool
	case "char", "signed char", "Char_t":
		return Int8
	case "unsigned char", "UChar_t":
		return Uint8
	case "short", "Short_t":
		return Int16
	case "unsigned short", "UShort_t":
		return Uint16
	case "int", "Int_t":
		return Int32
	case "unsigned int", "unsigned", "UInt_t":
		return Uint32
	case "long", "long long", "Long_t", "Long64_t":
		return Int64
	case "unsigned long", "unsigned long long", "ULong_t", "ULong64_t":
		return Uint64
	case "float", "Float_t":
		return Float32
	case "double", "Double_t":
		return Float64
	}
	return Unsupported
}
