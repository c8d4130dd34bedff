package survey

import (
	"hash/fnv"
	"math"
	"sync"
)

// A stream is a SplitMix64 generator. Unlike those of math/rand it is free to
// start, which each group of stars and each row of noise does.
type stream uint64

const streamStep = 0x9e3779b97f4a7c15

func (s *stream) next() uint64 {
	*s += streamStep
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// fork starts an independent stream.
func (s stream) fork(key uint64) stream {
	s ^= stream(key * 0xd1342543de82ef95)
	return stream(s.next())
}

func (s stream) named(name string) stream {
	h := fnv.New64a()
	h.Write([]byte(name))
	return s.fork(h.Sum64())
}

func (s *stream) uniform() float64 { return float64(s.next()>>11) / (1 << 53) }

func (s *stream) between(lo, hi float64) float64 { return lo + (hi-lo)*s.uniform() }

func (s *stream) normal() float64 { return float64(normals()[s.next()%normalCount]) }

const normalCount = 4096

// normals are evenly spaced quantiles of the standard normal distribution.
var normals = sync.OnceValue(func() *[normalCount]float32 {
	var table [normalCount]float32
	for i := range table {
		table[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/normalCount-1))
	}
	return &table
})

// addNoise adds normal noise to a row that starts at column x. A pixel gets
// the same value whichever part of the row is asked for.
func (s stream) addNoise(row []float32, x int, sigma float32) {
	table := normals()
	s += stream(x/4) * streamStep
	bits := s.next() >> (16 * (x % 4))
	for i := range row {
		row[i] += sigma * table[bits%normalCount]
		if bits >>= 16; (x+i)%4 == 3 {
			bits = s.next()
		}
	}
}

// clouds is gradient noise summed over octaves, of about unit variance. It
// repeats in x with a period that is a power of two.
type clouds struct {
	seed        uint32
	period      int // cells of the coarsest octave
	octaves     int
	persistence float32
}

// at takes x and y in periods.
func (c clouds) at(x, y float32) float32 {
	var sum float32
	amplitude, period := float32(2.6), c.period
	for octave := range uint32(c.octaves) {
		// The shifts keep y positive, and the octaves' zeros apart.
		shift := 64 + 0.37*float32(octave)
		sum += amplitude * gradientNoise(x*float32(period)+shift, (y+1)*float32(period)+shift, uint32(period-1), c.seed+octave)
		amplitude, period = amplitude*c.persistence, 2*period
	}
	return sum
}

func gradientNoise(x, y float32, wrap, seed uint32) float32 {
	column, row := uint32(x), uint32(y)
	x, y = x-float32(column), y-float32(row)
	corner := func(dx, dy uint32, x, y float32) float32 {
		h := ((column+dx)&wrap*0x9e3779b1 ^ (row+dy)*0x85ebca77 ^ seed*0xc2b2ae3d) * 0x27d4eb2f
		h = (h ^ h>>15) * 0x2c1b3c6d
		return (float32(int8(h>>24))*x + float32(int8(h>>16))*y) * (1.0 / 128)
	}
	u, v := x*x*(3-2*x), y*y*(3-2*y)
	return lerp(lerp(corner(0, 0, x, y), corner(1, 0, x-1, y), u), lerp(corner(0, 1, x, y-1), corner(1, 1, x-1, y-1), u), v)
}

func lerp(a, b, t float32) float32 { return a + (b-a)*t }
