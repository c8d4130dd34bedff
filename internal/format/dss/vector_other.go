//go:build !amd64

package dss

func invertVector(_, _, _, _, _, _ []int32, _ int32, _ uint) int           { return 0 }
func packVector([]uint16, []int32, int32, *extent) int                     { return 0 }
func (*decoder) readRowVector([]int32, []uint64, int, int32) int           { return 0 }
func (*decoder) directVector([]uint64, *[16]uint64) int                    { return 0 }
func setBlocksVector(*treeLevel, []uint64, int, []uint8, *[16]uint64) bool { return false }
func expandVector(_, _ *treeLevel, _ []uint8, _, _ int) (int, bool)        { return 0, false }
