package root

import "github.com/terasweep/terasweep/internal/planes"

// useAVX2 is read by the assembly. Each kernel returns how many elements it did: none if this is false.
var useAVX2 = planes.AVX2 //nolint:unused // the assembly reads it

//go:noescape
func float32Vector(out []float64, raw []byte) int

//go:noescape
func int32Vector(out []float64, raw []byte) int
