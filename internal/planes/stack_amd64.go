package planes

//go:noescape
func lanczosVector(dst, src []float32, stride int, xs, ys []int32, table *kernel) int

//go:noescape
func censusVector(dst, counts, src []float32) int

//go:noescape
func orderVector(lo, hi []float32) int

//go:noescape
func sumsVector(s *Sums, values, weights []float32, strictness float32) int

//go:noescape
func scaleAndShiftVector(values, lower, upper []float32, factor, fraction float32) int

//go:noescape
func skipBelowVector(values []float32, limit float32) int

//go:noescape
func scaleVector(values []float32, factor float32) int

//go:noescape
func skipNonzeroVector(values []float32) int
