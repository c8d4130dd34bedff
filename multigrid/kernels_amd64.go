package multigrid

// In each of these, n and width are positive multiples of lanes.

//go:noescape
func smoothAVX2(dst, u, previous, rhs *float32, stride, width, rows int, w *stepWeights)

//go:noescape
func residualAVX2(dst *float32, b *float64, up, row, down *float32, n int, op *operator)

//go:noescape
func blendAVX2(dst, src *float32, stride, width int, taps *tap, rows int)

//go:noescape
func addScaledAVX2(dst, src *float32, n int, weight float32)

//go:noescape
func doubleAVX2(dst, src *float32, n int, w *[3]float32)

//go:noescape
func halveAVX2(dst, src *float32, n int, w *[2]float32)

//go:noescape
func accumulateAVX2(dst, src *float32, n int, e *extent)
