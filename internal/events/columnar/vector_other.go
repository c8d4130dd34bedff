//go:build !amd64

package columnar

import "unsafe"

func operateVector(int, []float64, *float64, int, *float64, int) int                    { return 0 }
func directionsVector([]Vector, []float64, []float64, []int32) int                      { return 0 }
func polarVector([]Vector, []Vector, []float64, []float64, []int32) int                 { return 0 }
func sumsVector([]float64, *Vector, *Vector, *Vector, *int32, *int32, *int32, bool) int { return 0 }
func shiftedVector(*[3][]int32, *[3][]int32, int, int, int, int32) int                  { return 0 }
func argMinVector([]int32, []int32, []float64) int                                      { return 0 }
func countVector([]float64, []int32) int                                                { return 0 }
func nthVector([]int32, []int32, int32) int                                             { return 0 }
func keepVector([]int32, []int32, []float64) int                                        { return 0 }
func repeatVector([]int32, []int32, []int32, []int32) int                               { return 0 }
func accumulateVector([]float64, []float64, []float64, int, []int32, []float64) int     { return 0 }
func finiteVector([]float64) int                                                        { return 0 }
func gatherVector(unsafe.Pointer, unsafe.Pointer, int, int, []int32) int                { return 0 }
func gatherOrVector(unsafe.Pointer, unsafe.Pointer, unsafe.Pointer, int, []int32) int   { return 0 }
