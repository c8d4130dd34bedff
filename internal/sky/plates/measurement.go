package plates

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
)

// measureVersion is part of the key of every sweep, so measurements of another version are made
// again, never read.
const measureVersion = 1

// A measurement is all that the later sweeps know of a plate's pixels. It is stored as little-endian
// 32-bit words: the version, the grid's side, its cells, then six words for each probe.
type measurement struct {
	Background grid // medians, which stars do not move
	Probes     []probe
}

const probeWords = 6

func (m measurement) encode() []byte {
	words := append([]uint32{measureVersion, uint32(m.Background.Side)}, each(m.Background.Cells, math.Float32bits)...)
	for _, p := range m.Probes {
		words = append(words, uint32(p.ID), uint32(p.ID>>32),
			math.Float32bits(p.X), math.Float32bits(p.Y), math.Float32bits(p.Light), math.Float32bits(p.Peak))
	}
	data, _ := binary.Append(nil, binary.LittleEndian, words) // it cannot fail on a slice of numbers
	return data
}

func readMeasurement(path string) (m measurement, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	words := make([]uint32, len(data)/4)
	if _, err := binary.Decode(data, binary.LittleEndian, words); err != nil {
		return m, err
	}
	if len(words) < 2 || words[0] != measureVersion || words[1] < 2 || words[1] > maxGridSide || len(words) < int(2+words[1]*words[1]) {
		return m, fmt.Errorf("%s: not a measurement of version %d; delete it and run the same command again", path, measureVersion)
	}
	side := int(words[1])
	m.Background = grid{side, each(words[2:2+side*side], math.Float32frombits)}
	words = words[2+side*side:]
	m.Probes = make([]probe, len(words)/probeWords)
	for i := range m.Probes {
		w := words[i*probeWords:]
		m.Probes[i] = probe{uint64(w[0]) | uint64(w[1])<<32,
			math.Float32frombits(w[2]), math.Float32frombits(w[3]), math.Float32frombits(w[4]), math.Float32frombits(w[5])}
	}
	return m, nil
}
