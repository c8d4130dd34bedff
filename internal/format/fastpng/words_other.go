//go:build !amd64

package fastpng

func putWords(*bitWriter, *codeBook, []byte) int { return 0 }
