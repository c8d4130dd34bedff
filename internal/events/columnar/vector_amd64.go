package columnar

import (
	"math"
	"unsafe"

	_ "github.com/terasweep/terasweep/internal/planes" // the assembly reads its flag
)

// Each kernel returns how many elements it did: none without AVX2. Its twin in Go does the rest, and gives the same bits.

// operateVector steps through x and y by so many bytes for each element: 8, or 0 for four copies of a constant.
//
//go:noescape
func operateVector(operator int, out []float64, x *float64, xStep int, y *float64, yStep int) int

// directionsVector also stops at an angle that is too large for its series.
//
//go:noescape
func directionsVector(out []Vector, eta, phi []float64, rows []int32) int

//go:noescape
func polarVector(out, directions []Vector, pt, mass []float64, rows []int32) int

// sumsVector also stops at an index of none. c is nil for pairs.
//
//go:noescape
func sumsVector(out []float64, a, b, c *Vector, inA, inB, inC *int32, isPt bool) int

// shiftedVector may write seven elements past n, and read as many.
//
//go:noescape
func shiftedVector(out, from *[3][]int32, row, start, n int, shift int32) int

// argMinVector may read three keys past the last.
//
//go:noescape
func argMinVector(out, offsets []int32, keys []float64) int

//go:noescape
func countVector(out []float64, offsets []int32) int

//go:noescape
func nthVector(out, offsets []int32, position int32) int

// accumulateVector does the columns of a matrix eight at a time, and so may read seven numbers past its end.
//
//go:noescape
func accumulateVector(sums, squares, matrix []float64, width int, rows []int32, weights []float64) int

// keepVector also sets the element of before that follows those it did.
//
//go:noescape
func keepVector(kept, before []int32, condition []float64) int

// repeatVector may write eight elements past the end of out.
//
//go:noescape
func repeatVector(out, starts, offsets, owners []int32) int

// finiteVector stops before the first value that is not finite.
//
//go:noescape
func finiteVector(values []float64) int

// gatherVector takes elements of 4 or 8 bytes. It stops before an index of none, or one past the source's length.
//
//go:noescape
func gatherVector(out, source unsafe.Pointer, size, length int, indexes []int32) int

// gatherOrVector takes elements of 8 bytes, and stops only past the source's length. otherwise may be nil.
//
//go:noescape
func gatherOrVector(out, source, otherwise unsafe.Pointer, length int, indexes []int32) int

// The places of the assembly's constants.
//
//nolint:unused // the assembly reads them
const (
	kOne = iota
	kHalf
	kFour
	kPi
	kTurn
	kInfinity
	kMagnitude
	kSign
	kLargest
	kRounder
	kQuarters
	kDoublings = kQuarters + 3
	kOdd       = kDoublings + 3
	kEven      = kOdd + 7
)

//nolint:unused // the assembly reads them
var (
	lanes = [4]float64{0, 1, 2, 3}
	ramp  = [8]int32{0, 1, 2, 3, 4, 5, 6, 7}
	// keeps has, for each pattern of four conditions, the places that hold and how many do up to each place.
	keeps = func() (table [16]struct{ places, counts [4]int32 }) {
		for pattern := range table {
			count := int32(0)
			for i := range int32(4) {
				table[pattern].places[count] = i
				count += int32(pattern) >> i & 1
				table[pattern].counts[i] = count
			}
		}
		return table
	}()
	constants = func() (table [kEven + 8][4]float64) {
		for i, v := range [...]float64{
			kOne: 1, kHalf: 0.5, kFour: 4, kPi: math.Pi, kTurn: 2 * math.Pi, kInfinity: math.Inf(1),
			kMagnitude: math.Float64frombits(math.MaxInt64), kSign: math.Copysign(0, -1), kLargest: 100, kRounder: rounder,
			kQuarters: 2 / math.Pi, quarterHigh, quarterLow,
			kDoublings: 1 / math.Ln2, doublingHigh, doublingLow,
			kOdd: 1.0 / 6, 1.0 / 120, 1.0 / 5040, 1.0 / 362880, 1.0 / 39916800, 1.0 / 6227020800, 1.0 / 1307674368000,
			kEven: 1.0 / 2, 1.0 / 24, 1.0 / 720, 1.0 / 40320, 1.0 / 3628800, 1.0 / 479001600, 1.0 / 87178291200, 1.0 / 20922789888000,
		} {
			table[i] = [4]float64{v, v, v, v}
		}
		return table
	}()
)
