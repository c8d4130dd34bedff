package fastpng

import (
	"golang.org/x/sys/cpu"

	"github.com/terasweep/terasweep/internal/planes"
)

var useBMI2 = planes.AVX2 && cpu.X86.HasBMI2

// putWords does as much of putLiterals as is in whole words, and returns how many bytes that was.
func putWords(w *bitWriter, codes *[symbols]code, data []byte) int {
	if !useBMI2 {
		return 0
	}
	return putWordsBMI2(w, codes, data)
}

//go:noescape
func putWordsBMI2(w *bitWriter, codes *[symbols]code, data []byte) int
