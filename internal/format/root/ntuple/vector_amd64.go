package ntuple

import _ "github.com/terasweep/terasweep/internal/planes" // the assembly reads its flag

// Each kernel returns how many elements it did: none without AVX2.

//go:noescape
func unsplit32Vector(values, planes []byte, planeStep int, isZigzag bool) int
