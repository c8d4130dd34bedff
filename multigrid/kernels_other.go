//go:build !amd64

package multigrid

// planes.AVX2 is false here, so these are never called.

func smoothAVX2(_, _, _, _ *float32, _, _, _ int, _ *stepWeights)               {}
func residualAVX2(_ *float32, _ *float64, _, _, _ *float32, _ int, _ *operator) {}
func blendAVX2(_, _ *float32, _, _ int, _ *tap, _ int)                          {}
func addScaledAVX2(_, _ *float32, _ int, _ float32)                             {}
func doubleAVX2(_, _ *float32, _ int, _ *[3]float32)                            {}
func halveAVX2(_, _ *float32, _ int, _ *[2]float32)                             {}
func accumulateAVX2(_, _ *float32, _ int, _ *extent)                            {}
