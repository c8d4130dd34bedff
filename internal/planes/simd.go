package planes

import (
	"os"

	"golang.org/x/sys/cpu"
)

// Every kernel has a pure-Go twin that gives the same bits, so these change only the speed.
var (
	// AVX2 is true on a CPU with AVX2, unless TERASWEEP_SIMD is off.
	AVX2 = cpu.X86.HasAVX2 && os.Getenv("TERASWEEP_SIMD") != "off"
	// AVX512 is true from Ice Lake and Zen 4 on, unless TERASWEEP_SIMD is off or avx2. Earlier cores lack its byte
	// instructions, and slow their clock for the others.
	AVX512 = AVX2 && os.Getenv("TERASWEEP_SIMD") != "avx2" && cpu.X86.HasBMI2 &&
		cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
)

// EachPath calls run with each of this CPU's vector paths switched on in turn, and last with none. It is for tests.
func EachPath(run func()) {
	avx2, avx512 := AVX2, AVX512
	defer func() { AVX2, AVX512 = avx2, avx512 }()
	for _, path := range []*bool{&AVX512, &AVX2} {
		if *path {
			run()
			*path = false
		}
	}
	run()
}
