package fits

import (
	"encoding/binary"
	"math"
	"slices"
)

// TypicalExponent is the power of two of a typical positive value, which in float64 may lie beyond what ReadRect
// can give. It is 0 for an image of any other type, and for one that cannot be read: ReadRect reports that.
func (m *Image) TypicalExponent() int {
	if m.coding.bitpix != -64 || m.Scaled {
		return 0
	}
	buffer := readBuffers.Get().(*[readBytes]byte)
	defer readBuffers.Put(buffer)
	chunks := (m.bytes() + readBytes - 1) / readBytes
	var values []float64
	// The middle is the most likely to have data.
	for i := int64(0); i < chunks && len(values) == 0; i++ {
		start := (chunks/2 + i) % chunks * readBytes
		raw := buffer[:min(readBytes, m.bytes()-start)]
		if _, err := m.data.ReadAt(raw, start); err != nil {
			return 0
		}
		for word := range slices.Chunk(raw, 8) {
			if value := math.Float64frombits(binary.BigEndian.Uint64(word)); value > 0 && value <= math.MaxFloat64 {
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return math.Ilogb(values[len(values)/2])
}

// SetExponent makes the values of an unscaled image read in units of a power of two. Call it before any read.
func (m *Image) SetExponent(exponent int) { m.coding.scale = math.Ldexp(1, -exponent) }
