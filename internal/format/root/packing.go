package root

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Packing is how a Float16_t or Double32_t is stored: as one of 2^Bits steps from Low up to High or,
// if those are equal, as an exponent and Bits of the mantissa. The zero value is no packing.
type Packing struct {
	Bits      int
	Low, High float64
}

// size is the number of bytes that a value of a type is stored in.
func (p Packing) size(t Type) int {
	switch {
	case p.Bits == 0:
		return t.Size()
	case p.Low < p.High:
		return 4
	}
	return 3
}

var rangePattern = regexp.MustCompile(`\[([^\[\],]*),([^\[\],]*)(?:,([^\[\],]*))?\]`)

// packedType follows the range in a title or comment, such as "[0, 2*pi, 12]", as TStreamerElement does.
func packedType(isFloat16 bool, comment string) (Type, Packing) {
	const defaultBits, mostMantissa = 12, 14
	p := Packing{Bits: 32}
	if match := rangePattern.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(comment), " ", "")); match != nil {
		p.Low, p.High = rangeEnd(match[1]), rangeEnd(match[2])
		if bits, _ := strconv.Atoi(match[3]); 2 <= bits && bits <= 32 {
			p.Bits = bits
		}
	}
	switch hasRange := p.Low < p.High; {
	case math.IsNaN(p.Low*0 + p.High*0):
		return Unsupported, Packing{}
	case hasRange && isFloat16:
		return Float32, p
	case hasRange:
		return Float64, p
	case p.Bits <= mostMantissa:
		return Float32, Packing{Bits: p.Bits}
	case isFloat16:
		return Float32, Packing{Bits: defaultBits}
	}
	return Float32, Packing{}
}

// rangeEnd is NaN for text that is neither a number nor one of ROOT's multiples of pi.
func rangeEnd(text string) float64 {
	name, isNegative := strings.CutPrefix(text, "-")
	factor, ok := map[string]float64{"pi": 1, "2pi": 2, "2*pi": 2, "twopi": 2, "pi/2": 0.5, "pi/4": 0.25}[name]
	if ok && isNegative {
		return -factor * math.Pi
	}
	if ok {
		return factor * math.Pi
	}
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "f"), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// unpack appends the plain form of packed values. It rounds as uproot does.
func (p Packing) unpack(out, packed []byte, t Type) []byte {
	step := (p.High - p.Low) / float64(uint64(1)<<p.Bits)
	for size := p.size(t); len(packed) >= size; packed = packed[size:] {
		switch {
		case size == 3:
			mantissa := uint32(big.Uint16(packed[1:]))
			sign := mantissa >> (p.Bits + 1) & 1
			out = big.AppendUint32(out, sign<<31|uint32(packed[0])<<23|mantissa&(2<<p.Bits-1)<<(23-p.Bits))
		case t == Float32:
			out = big.AppendUint32(out, math.Float32bits(float32(float32(big.Uint32(packed))*float32(step))+float32(p.Low)))
		default:
			out = big.AppendUint64(out, math.Float64bits(float64(float64(big.Uint32(packed))*step)+p.Low))
		}
	}
	return out
}
