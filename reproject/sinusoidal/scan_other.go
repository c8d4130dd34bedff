//go:build !amd64

package sinusoidal

func scan(g *group, points []point, starts []int32, width, stride int) float32 {
	return scanPortable(g, points, starts, width, stride)
}
