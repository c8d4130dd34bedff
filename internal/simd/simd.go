// Package simd says whether the AVX2 kernels are in use.
package simd

import (
	"os"

	"golang.org/x/sys/cpu"
)

// Enabled is true on a CPU with AVX2, unless TERASWEEP_SIMD=off. Every kernel
// has a pure-Go twin that gives the same bits, so it changes only the speed.
var Enabled = cpu.X86.HasAVX2 && os.Getenv("TERASWEEP_SIMD") != "off"
