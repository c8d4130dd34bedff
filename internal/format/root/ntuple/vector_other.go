//go:build !amd64

package ntuple

func unsplit32Vector(values, planes []byte, planeStep int, isZigzag bool) int { return 0 }
