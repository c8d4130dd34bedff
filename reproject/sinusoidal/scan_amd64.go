package sinusoidal

import "github.com/terasweep/terasweep/internal/planes"

func scan(g *group, points []point, starts []int32, width, stride int) float32 {
	if planes.AVX2 {
		return scanAVX2(g, points, starts, width, stride)
	}
	return scanPortable(g, points, starts, width, stride)
}

//go:noescape
func scanAVX2(cells *group, points []point, starts []int32, width, stride int) float32
