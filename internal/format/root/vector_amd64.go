package root

import _ "github.com/terasweep/terasweep/internal/planes" // the assembly reads its flag

// Each kernel returns how many elements it did: none without AVX2.

//go:noescape
func float32Vector(out []float64, raw []byte) int

//go:noescape
func int32Vector(out []float64, raw []byte) int
