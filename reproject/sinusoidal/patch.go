package sinusoidal

import "math"

// A patch is a rectangle of a swath's pixels, inside a ball.
type patch struct {
	centre             vector
	radius             float32
	row, rows, col, to int32
}

const widestPatch = 16

// cutPatches lets a search pass over most of the swath without looking at its pixels.
func (s *Swath) cutPatches() {
	height, width := 10, widestPatch
	if s.spacing > 3000 {
		height, width = 4, 4
	}
	var buffer [widestPatch]vector
	for top := 0; top < len(s.rows); top += height {
		bottom := min(top+height, len(s.rows)) - 1
		for col := 0; col < s.cols; col += width {
			to := min(col+width, s.cols)
			low, high := vector{9, 9, 9}, vector{-9, -9, -9}
			for row := top; row <= bottom; row++ {
				if row > top && row < bottom && s.inLine(row) {
					continue
				}
				for _, p := range s.span(row, col, to, buffer[:]) {
					widen(&low.x, &high.x, p.x)
					widen(&low.y, &high.y, p.y)
					widen(&low.z, &high.z, p.z)
				}
			}
			if low.x <= high.x {
				radius := float32(high.minus(low).length()/2) + 1e-6
				s.patches = append(s.patches, patch{low.plus(high).times(0.5), radius, int32(top), int32(bottom - top + 1), int32(col), int32(to)})
			}
		}
	}
}

// inLine reports whether a row's pixels lie between those of the rows beside it,
// and are unknown wherever those are.
func (s *Swath) inLine(row int) bool {
	before, here, after := s.rows[row-1], s.rows[row], s.rows[row+1]
	return before.tie == here.tie && here.tie == after.tie && here.t != 0
}

// widen ignores NaN.
func widen(low, high *float32, v float32) {
	if v < *low {
		*low = v
	}
	if v > *high {
		*high = v
	}
}

// Tiles lists the tiles within Radius of a pixel, and perhaps a few beside them.
func (s *Swath) Tiles() []Tile {
	var set tileSet
	for _, p := range s.patches {
		lat, lon := p.centre.latLon()
		sine := (float64(p.radius) + s.Radius/EarthRadius) / p.centre.length()
		if !(sine < 1) {
			return TilesInBox(-180, -90, 180, 90)
		}
		reach, sideways := math.Asin(sine)/radian, 180.0
		if math.Abs(lat)+reach < 90 {
			sideways = math.Asin(min(sine/math.Cos(lat*radian), 1)) / radian
		}
		set.addBox(lon-sideways, lat-reach, lon+sideways, lat+reach)
	}
	return set.list()
}
