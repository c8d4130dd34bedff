package planes

import (
	"os"

	"golang.org/x/sys/cpu"
)

// AVX2 is true on a CPU with AVX2, unless TERASWEEP_SIMD=off. Every kernel
// has a pure-Go twin that gives the same bits, so it changes only the speed.
var AVX2 = cpu.X86.HasAVX2 && os.Getenv("TERASWEEP_SIMD") != "off"
