//go:build !amd64

package fastpng

func putWords(*bitWriter, *[symbols]code, []byte) int { return 0 }
