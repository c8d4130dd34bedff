package planes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

type draw struct{ *rand.Rand }

func (d draw) floats(n int) []float32 {
	special := []float32{NaN, 0, 0.5, 1.5, 254.5, 1e30, -1e30, 65535.5}
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(d.NormFloat64() * math.Pow(10, float64(d.IntN(6))))
		if d.IntN(20) == 0 {
			values[i] = special[d.IntN(len(special))]
		}
	}
	return values
}

func integers[T uint8 | uint16 | uint32 | int32](d draw, n, below int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(d.IntN(below))
	}
	return values
}

func TestAssemblyEqualsItsTwin(t *testing.T) {
	if !AVX2 {
		t.Skip("no AVX2")
	}
	// The first curve skips levels, and the second never reaches the top.
	steep := NewCurve(func(step int) uint8 { return uint8(255 * math.Pow(float64(step)/65535, 0.2)) })
	shallow := NewCurve(func(step int) uint8 { return uint8(step / 300) })

	run := func(n int) (results []string) {
		d := draw{rand.New(rand.NewPCG(7, uint64(n)))}
		bytes := func(n int) []uint8 { return integers[uint8](d, n, 256) }
		f, g, h := make([]float32, n), make([]float32, n), make([]float32, n)
		b, w, r := make([]uint8, 4*n+1), make([]uint16, n), make([]int32, n)
		rows, plane := Rect{n, 3, n + 1, n + 2}, make([]float32, 3*n+9)
		for name, kernel := range []func() any{
			func() any { FromBigFloat32(f, bytes(4*n)); return f },
			func() any { ToBigFloat32(b, d.floats(n)); return b },
			func() any { lo, hi := Extremes(d.floats(n)); return []float32{lo, hi} },
			func() any { v := d.floats(n); Fill(v[:d.IntN(n+1)], NaN); return FirstNumber(v) },
			func() any { FromBigInt16(f, bytes(2*n), 32768); return f },
			func() any { FromUint8(f, bytes(n)); return f },
			func() any { ToUint8(b, d.floats(n)); return b },
			func() any { rows.FromUint16(plane, integers[uint16](d, 3*n+9, 1<<16), -32768*int32(n%2)); return plane },
			func() any { CopyRect(rows, plane, d.floats(3*n+9)); return plane },
			func() any { ToUint16(w, d.floats(n), -32768*int32(n%2)); return w },
			func() any { FromRGB(f, g, h, bytes(3*n)); return []any{f, g, h} },
			func() any { ToRGB(b, bytes(n), bytes(n), bytes(n)); return b },
			func() any { ToRGBA(b, bytes(n), bytes(n), bytes(n), bytes(n)); return b },
			func() any { Ramp(r, d.Int32(), d.Int32()); return r },
			func() any {
				pair := func(size float64) [2]float64 { return [2]float64{size * d.Float64(), size * d.Float64()} }
				s := Surface{pair(1e7), pair(-1e5), pair(1e5), pair(99), pair(-99), pair(99),
					float64(d.IntN(99)) + 0.5, float32(d.IntN(99)) + 0.5, float32(d.IntN(199)), float32(1 - 2*d.IntN(2)), d.Int32()}
				r := make([]int32, 3*n)
				Trace(r, max(n, 1), &s)
				return r
			},
			func() any {
				Blend(f, d.floats(70), 10, integers[int32](d, n, 9<<FractionBits), integers[int32](d, n, 6<<FractionBits))
				return f
			},
			func() any {
				positions := func(below int) []int32 {
					at := integers[int32](d, n, below<<FractionBits)
					for i := range at {
						at[i] += LanczosBefore << FractionBits
					}
					return at
				}
				Lanczos(f, d.floats(400), 20, positions(11), positions(13))
				return f
			},
			func() any { Census(f, g, d.floats(n)); return []any{f, g} },
			func() any { Census(g, h, d.floats(n)); Order(f, g); return []any{f, g} },
			func() any {
				s := Sums{Centre: d.floats(n + 1), Slack: d.floats(n + 1), Moment: d.floats(n + 1), Weight: d.floats(n + 1), Rejected: make([]float32, n+1)}
				return []any{s.Add(d.floats(n+1), d.floats(n+1), 0.01), s}
			},
			func() any { v := d.floats(n); ScaleAndShift(v, d.floats(n), d.floats(n), 1.7, 0.3); return v },
			func() any { v := d.floats(n); Scale(v, 1.7); return v },
			func() any { return HasZero(d.floats(n)) },
			func() any { return FirstAbove(d.floats(n), 1e5) },
			func() any { return FirstNaN(d.floats(n)) },
			func() any { return RunLength(append(make([]uint32, d.IntN(n+1)), integers[uint32](d, n, 2)...)) },
			func() any { Halve(f, d.floats(2*n), d.floats(2*n)); return f },
			func() any { AddAndShift(f, d.floats(n), d.floats(n), 0.3); return f },
			func() any { rows.Mean(plane, d.floats(3*n+9), d.floats(3*n+9)); return plane },
			func() any { v := d.floats(n); Quantize(v, -32768, 32767); return v },
			func() any {
				// Two rows of two planes: the first row runs along the source, and the second is scattered.
				xs, ys := integers[int32](d, 2*n, 149<<FractionBits), integers[int32](d, 2*n, 3<<FractionBits)
				Ramp(xs[:n], 12345, 1<<FractionBits+999)
				Fill(ys[:n], 99999)
				warp, out := Warp{n, 2, 2, 150, 600, n + 3, 2*n + 9}, make([]float32, 4*n+18)
				warp.Blend(out, d.floats(1200), xs, ys)
				return out
			},
			func() any { Shift(f, d.floats(n), 0.3); return f },
			func() any {
				// A turned lattice, so fine or so coarse that squares of it do or do not fit a window, up to the planes' last pixel.
				const side = 40
				scale, angle := 0.3+2*d.Float64(), 7*d.Float64()
				xs, ys := make([]int32, 8*n), make([]int32, 8*n)
				place := func(at float64) int32 { return int32(min(max(at+side/2, 0), side-1.001) * (1 << FractionBits)) }
				for i := range xs {
					u, v := scale*float64(i%n-n/2), scale*float64(i/n)
					xs[i], ys[i] = place(u*math.Cos(angle)-v*math.Sin(angle)), place(u*math.Sin(angle)+v*math.Cos(angle))
				}
				warp, out := Warp{n, 8, 2, side, side * side, n + 3, 8*n + 30}, make([]float32, 16*n+60)
				warp.Blend(out, d.floats(2*side*side), xs, ys)
				return out
			},
			func() any { steep.LookUp(b, d.floats(n), -20, 300); return b },
			func() any { shallow.LookUp(b, d.floats(n), -20, 300); return b },
			func() any { Rect{n, 2, n + 1, 2*n + 3}.HalveBytes(b, bytes(8*n+12)); return b },
			func() any { SubtractMean(b[:n], bytes(n), bytes(n), bytes(n)); return b },
			func() any { row := bytes(n); Reverse(row); return row },
		} {
			results = append(results, fmt.Sprint("kernel ", name, ": ", kernel()))
		}
		return results
	}
	for n := range 140 {
		var first []string
		EachPath(func() {
			results := run(n)
			for i := range first {
				if first[i] != results[i] {
					t.Fatalf("length %d, AVX2 %t\nwidest %s\nthis   %s", n, AVX2, first[i], results[i])
				}
			}
			if first == nil {
				first = results
			}
		})
	}
}

func TestEveryStepHasItsLevel(t *testing.T) {
	level := func(step int) uint8 { return uint8(255*math.Log1p(float64(step)/7)/math.Log1p(65535.0/7) + 0.5) }
	curve, steps, got := NewCurve(level), make([]float32, 1<<16), make([]uint8, 1<<16)
	for i := range steps {
		steps[i] = float32(i)
	}
	EachPath(func() {
		curve.LookUp(got, steps, 0, 1)
		for step := range got {
			if got[step] != level(step) {
				t.Fatalf("step %d has level %d, want %d", step, got[step], level(step))
			}
		}
	})
}
