package stitched

import (
	"encoding/binary"
	"image"
	"iter"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
)

var le = binary.LittleEndian

// Marks are points, packed so that lists join by appending and stay small in JSON.
type Marks []byte

// Add appends a point.
func (m *Marks) Add(p image.Point) {
	*m = le.AppendUint32(le.AppendUint32(*m, uint32(p.X)), uint32(p.Y))
}

// All lists the points.
func (m Marks) All() iter.Seq[image.Point] {
	return func(yield func(image.Point) bool) {
		for i := 0; i+8 <= len(m) && yield(image.Pt(int(le.Uint32(m[i:])), int(le.Uint32(m[i+4:])))); i += 8 {
		}
	}
}

// Samples are pixels, each a label and a float for every channel, packed like Marks.
type Samples []byte

// Add appends a pixel.
func (s *Samples) Add(label uint32, values []float32) {
	*s = le.AppendUint32(*s, label)
	for _, value := range values {
		*s = le.AppendUint32(*s, math.Float32bits(value))
	}
}

// Range is the 0.5 to 99.5 percentiles of all channels, once each source's constant is added.
// The constants are by channel and label.
func (s Samples) Range(constants [][]float32) [2]float64 { return percentiles(s.values(constants)) }

// ChannelRange is Range for one channel.
func (s Samples) ChannelRange(constants [][]float32, channel int) [2]float64 {
	only := make([][]float32, len(constants))
	only[channel] = constants[channel]
	return s.Range(only)
}

// Levelling returns constants, by channel and label, that give every source the same median. They stand in for a solve.
func (s Samples) Levelling(channels, labels int) [][]float32 {
	constants := make([][]float32, channels)
	for c := range constants {
		ofLabel, all := make([][]float32, labels), []float32(nil)
		for sample := range slices.Chunk(s, 4+4*channels) {
			label, value := le.Uint32(sample), math.Float32frombits(le.Uint32(sample[4+4*c:]))
			ofLabel[label], all = append(ofLabel[label], value), append(all, value)
		}
		constants[c] = make([]float32, labels)
		if len(all) == 0 {
			continue
		}
		common := planes.Nth(all, len(all)/2)
		for label, values := range ofLabel {
			if len(values) > 0 {
				constants[c][label] = common - planes.Nth(values, len(values)/2)
			}
		}
	}
	return constants
}

// values leaves out the channels that have no constants.
func (s Samples) values(constants [][]float32) (values []float32) {
	for size := 4 + 4*len(constants); len(s) >= size; s = s[size:] {
		for c, ofLabel := range constants {
			if label := int(le.Uint32(s)); label < len(ofLabel) {
				values = append(values, math.Float32frombits(le.Uint32(s[4+4*c:]))+ofLabel[label])
			}
		}
	}
	return values
}

func percentiles(values []float32) [2]float64 {
	if len(values) == 0 {
		return [2]float64{0, 1}
	}
	tail := len(values) / 200
	lo, hi := float64(planes.Nth(values, tail)), float64(planes.Nth(values, len(values)-1-tail))
	if lo == hi {
		lo, hi = float64(slices.Min(values)), float64(slices.Max(values))
	}
	if lo == hi {
		// A constant image is mid-grey.
		half := max(math.Abs(lo), 1e-20) / 2
		return [2]float64{lo - half, hi + half}
	}
	return [2]float64{lo, hi}
}
