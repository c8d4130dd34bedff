package ntuple

import "github.com/terasweep/terasweep/internal/planes"

// useAVX2 is read by the assembly, which returns how many elements it did: none if this is false.
var useAVX2 = planes.AVX2 //nolint:unused // the assembly reads it

//go:noescape
func unsplit32Vector(values, planes []byte, planeStep int, isZigzag bool) int
