//go:build !amd64

package sinusoidal

func stepVectors([]int32, differences, differences, uint64, uint64) int { return 0 }
