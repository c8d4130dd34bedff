package correction

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// A hashedRandom draws a number from a generator that its inputs seed.
type hashedRandom struct {
	inputs []int
	draw   func(*pcg) float64
}

func (h *hashedRandom) evaluate(e *evaluation, rows []int32, out []float64) {
	var seed []byte
	var g pcg
	for _, row := range rows {
		seed = seed[:0]
		for _, input := range h.inputs {
			word := math.Float64bits(e.columns[input].Values[row])
			if e.Inputs[input].Type == Int {
				word = uint64(e.columns[input].whole(row))
			}
			seed = binary.LittleEndian.AppendUint64(seed, word)
		}
		g = pcg(xxhash.Sum64(seed) + increment)
		g.next()
		out[row] = h.draw(&g)
	}
}

// A pcg is the state of the generator PCG-XSH-RR (O'Neill 2014), on its default stream.
type pcg uint64

const multiplier, increment = 6364136223846793005, 1442695040888963407

func (g *pcg) next() float64 {
	state := uint64(*g)
	*g = *g*multiplier + increment
	return float64(bits.RotateLeft32(uint32((state>>18^state)>>27), -int(state>>59)))
}

// uniform takes two draws, as GCC's C++ library does.
func (g *pcg) uniform() float64 {
	low := g.next()
	return min((low+g.next()*(1<<32))/(1<<64), 1-0x1p-53)
}

// polar makes two normal numbers from uniform ones in [-1, 1), by the method of Marsaglia and Bray (1964).
func polar(draw func() float64) (first, second float64) {
	for {
		u, v := draw(), draw()
		if s := float64(u*u) + float64(v*v); 0 < s && s < 1 {
			scale := math.Sqrt(-2 * math.Log(s) / s)
			return u * scale, v * scale
		}
	}
}

var distributions = map[string]func(*pcg) float64{
	"stdflat": (*pcg).uniform,
	"stdnormal": func(g *pcg) float64 {
		_, second := polar(func() float64 { return 2*g.uniform() - 1 })
		return second
	},
	"normal": func(g *pcg) float64 {
		first, _ := polar(func() float64 { return g.next()/(1<<31) - 1 })
		return first
	},
}
