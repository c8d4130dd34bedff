//go:build !amd64

package planes

func lanczosVector(dst, src []float32, stride int, xs, ys []int32, table *kernel) int  { return 0 }
func censusVector(dst, counts, src []float32) int                                      { return 0 }
func orderVector(lo, hi []float32) int                                                 { return 0 }
func sumsVector(s *Sums, values, weights []float32, strictness float32) int            { return 0 }
func scaleAndShiftVector(values, lower, upper []float32, factor, fraction float32) int { return 0 }
func skipBelowVector(values []float32, limit float32) int                              { return 0 }
func scaleVector(values []float32, factor float32) int                                 { return 0 }
func skipNonzeroVector(values []float32) int                                           { return 0 }
