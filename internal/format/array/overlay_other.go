//go:build !amd64

package array

func (Array) overlayVectors(int, Array, int, []int32, Valid) int { return 0 }
