package fastpng

import (
	"golang.org/x/sys/cpu"

	"github.com/terasweep/terasweep/internal/planes"
)

// putWords does as much of putLiterals as is in whole words, and returns how many bytes that was.
func putWords(w *bitWriter, book *codeBook, data []byte) (done int) {
	if planes.AVX512 {
		done = putWordsAVX512(w, book, data)
	}
	if planes.AVX2 && cpu.X86.HasBMI2 {
		done += putWordsBMI2(w, &book.codes, data[done:])
	}
	return done
}

//go:noescape
func putWordsAVX512(w *bitWriter, book *codeBook, data []byte) int

//go:noescape
func putWordsBMI2(w *bitWriter, codes *[symbols]code, data []byte) int
