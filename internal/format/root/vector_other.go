//go:build !amd64

package root

func float32Vector(out []float64, raw []byte) int { return 0 }
func int32Vector(out []float64, raw []byte) int   { return 0 }
