//go:build !amd64

package plates

func correctVector(_, _, _ []float32, _ float32, _ *tone) int { return 0 }
func dampVector(_, _, _, _ []float32, _ *tone) int            { return 0 }
func weighVector(_, _, _ []float32, _ int, _ []float32) int   { return 0 }
