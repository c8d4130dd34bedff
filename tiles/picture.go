package tiles

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/toast"
)

const (
	side      = toast.TileSize
	planeSize = side * side
)

// Picture is one tile of a pyramid: some planes of grey levels, then one of alpha, each by rows from
// the top. Alpha is 255 or, for no-data, 0; the other planes are 0 there too.
type Picture []uint8

// NewPicture makes a clear picture with the given number of planes besides alpha.
func NewPicture(planes int) Picture { return make(Picture, (planes+1)*planeSize) }

// Planes does not count alpha.
func (p Picture) Planes() int { return len(p)/planeSize - 1 }

// Plane is one plane's grey levels.
func (p Picture) Plane(i int) []uint8 { return p[i*planeSize : (i+1)*planeSize] }

// Alpha is the last plane.
func (p Picture) Alpha() []uint8 { return p.Plane(p.Planes()) }

func (p Picture) opaque() bool { return bytes.IndexByte(p.Alpha(), 0) < 0 }

func quarterOffset(quarter int) int { return quarter/2*planeSize/2 + quarter%2*side/2 }

func (p Picture) clearQuarter(quarter int) {
	for plane := 0; plane < len(p); plane += planeSize {
		for y := range side / 2 {
			clear(p[plane+quarterOffset(quarter)+y*side:][:side/2])
		}
	}
}

// setQuarter shrinks child into a quarter of p, numbered as by Tile.Children. A pixel is the mean of
// those of its four that have data, so that small fields neither fade nor vanish towards the top.
func (p Picture) setQuarter(quarter int, child Picture) {
	out := p[quarterOffset(quarter):]
	rows := planes.Rect{Width: side / 2, Rows: side / 2, DstStride: side, SrcStride: side}
	for plane := 0; plane < len(p); plane += planeSize {
		rows.HalveBytes(out[plane:], child[plane:])
	}
	if child.opaque() {
		return
	}
	alpha := len(p) - planeSize
	for y := range side / 2 {
		for x, mean := range out[alpha+y*side:][:side/2] {
			if mean == 0 || mean == 255 {
				continue
			}
			count := (int(mean) + 1) / 64
			for plane := 0; plane < alpha; plane += planeSize {
				four := child[plane+2*y*side+2*x:]
				out[plane+y*side+x] = uint8((int(four[0]) + int(four[1]) + int(four[side]) + int(four[side+1]) + count/2) / count)
			}
			out[alpha+y*side+x] = 255
		}
	}
}

const pictureMagic, pictureVersion = "TSWTILE", 1

// MarshalBinary gives a form of the picture that is much faster to read back than PNG.
func (p Picture) MarshalBinary() ([]byte, error) {
	return append(append([]byte(pictureMagic), pictureVersion), pack(make([]byte, 0, len(p)+64), p)...), nil
}

// UnmarshalBinary fills p, which must have as many planes as the original.
func (p Picture) UnmarshalBinary(data []byte) error {
	data, ok := bytes.CutPrefix(data, []byte(pictureMagic))
	switch {
	case !ok || len(data) == 0:
		return errors.New("is not a stored tile")
	case data[0] > pictureVersion:
		return fmt.Errorf("has format version %d, and this terasweep reads up to %d; upgrade it", data[0], pictureVersion)
	}
	return unpack(p, data[1:])
}
