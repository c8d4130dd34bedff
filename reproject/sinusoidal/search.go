package sinusoidal

import "math"

// The nearest-pixel search cuts a strip along meridians into blocks about as wide as
// they are high. Unlike rectangles of cells, these stay compact on the ground where
// the map is sheared, and at the poles. Each block gets a frame of its own, in which
// the pixels near it are sorted into square buckets. The search is exact: distances
// are in three dimensions, and none is shorter than its shadow on the buckets' plane.

// A point is a pixel in a block's frame: east, north and up, in metres.
type point struct {
	u, v, w float32
	pixel   int32
}

// A group is up to eight cells of a row, searched together. Spare lanes repeat the last cell.
type group struct {
	u, v, w  [lanes]float32
	distance [lanes]float32 // squared, to the best pixel so far
	pixel    [lanes]int32

	start, cells int // its place in the strip
	box          box
}

const lanes = 8

type box struct{ left, bottom, right, top float32 }

// A blockSearch holds the buffers for one block after another.
type blockSearch struct {
	patches []patch
	groups  []group
	box     box // around the groups, with a margin of the search radius
	found   []point
	buckets buckets
}

func (s *Swath) match(g Grid, first int, m *matches) {
	rows := make([]Row, len(m.pixel)/g.Size)
	west, east, widest := 180.0, -180.0, 0.0
	for i := range rows {
		rows[i] = g.Row(first + i)
		if r := rows[i]; r.From < r.To {
			west, east = min(west, r.Lon(r.From)), max(east, r.Lon(r.To-1))
			widest = max(widest, math.Cos(r.Lat*radian))
		}
	}
	b := &m.search
	b.keepPatches(s, rows[len(rows)-1].Lat, rows[0].Lat)
	if west > east || len(b.patches) == 0 {
		return
	}
	const widestBlock = 20 // degrees
	side := max(float64(len(rows))*g.CellWidth(), 128*s.spacing, 4*s.Radius)
	width := min(side/(EarthRadius*radian*widest), widestBlock)
	lat := (rows[0].Lat + rows[len(rows)-1].Lat) / 2
	for lon := west - 1e-6; lon <= east; lon += width {
		b.placeCells(rows, g.Size, lat, lon, lon+width, float32(s.Radius))
		if len(b.groups) > 0 && b.gatherPixels(s, lat, lon+width/2) {
			b.buckets.sort(b.found, b.box, float32(s.spacing))
			b.buckets.search(b.groups, float32(s.Radius), m)
		}
	}
}

// keepPatches selects the patches that may reach a band of latitude.
func (b *blockSearch) keepPatches(s *Swath, south, north float64) {
	low := float32(math.Sin(south*radian) - s.Radius/EarthRadius)
	high := float32(math.Sin(north*radian) + s.Radius/EarthRadius)
	b.patches = b.patches[:0]
	for _, p := range s.patches {
		if p.centre.z+p.radius >= low && p.centre.z-p.radius <= high {
			b.patches = append(b.patches, p)
		}
	}
}

// placeCells makes the groups of the cells from west to east, in the frame at lat and midway between.
func (b *blockSearch) placeCells(rows []Row, size int, lat, west, east float64, radius float32) {
	sinLat, cosLat := math.Sincos(lat * radian)
	inf := float32(math.Inf(1))
	b.groups, b.box = b.groups[:0], box{inf, inf, -inf, -inf}
	for i, r := range rows {
		from, to := r.firstFrom(west), r.firstFrom(east)
		if from == to {
			continue
		}
		height, ring := math.Sincos(r.Lat * radian)
		height, ring = height*EarthRadius, ring*EarthRadius
		v0, v1, w0, w1 := height*cosLat, -ring*sinLat, height*sinLat-EarthRadius, ring*cosLat
		sin, cos := math.Sincos((r.Lon(from) - (west+east)/2) * radian)
		sinStep, cosStep := math.Sincos(r.step * radian)
		// A parallel bows by this much between the ends of a group.
		bow := float32(math.Abs(v1) * (1 - math.Cos(min(lanes*r.step, east-west)/2*radian)))
		for col := from; col < to; col += lanes {
			b.groups = append(b.groups, group{})
			g := &b.groups[len(b.groups)-1]
			g.start, g.cells = i*size+col, min(lanes, to-col)
			var u, v, w float32
			for lane := range lanes {
				if lane < g.cells {
					u, v, w = float32(ring*sin), float32(v0+v1*cos), float32(w0+w1*cos)
					sin, cos = sin*cosStep+cos*sinStep, cos*cosStep-sin*sinStep
				}
				g.u[lane], g.v[lane], g.w[lane] = u, v, w
			}
			g.box = box{g.u[0], g.v[0], u, g.v[0]}
			widen(&g.box.bottom, &g.box.top, v)
			g.box.bottom, g.box.top = g.box.bottom-bow, g.box.top+bow
			b.box.include(g.box)
		}
	}
	b.box = b.box.grown(radius)
}

func (b *box) include(other box) {
	widen(&b.left, &b.right, other.left)
	widen(&b.left, &b.right, other.right)
	widen(&b.bottom, &b.top, other.bottom)
	widen(&b.bottom, &b.top, other.top)
}

func (b box) grown(margin float32) box {
	return box{b.left - margin, b.bottom - margin, b.right + margin, b.top + margin}
}

func (b box) holds(u, v float32) bool {
	return u >= b.left && u <= b.right && v >= b.bottom && v <= b.top
}

// A frame has its origin on the sphere, and turns differences of unit vectors into metres.
type frame struct{ origin, east, north, up vector }

func frameAt(lat, lon float64) frame {
	sinLat, cosLat := math.Sincos(lat * radian)
	sinLon, cosLon := math.Sincos(lon * radian)
	origin := vector{float32(cosLat * cosLon), float32(cosLat * sinLon), float32(sinLat)}
	return frame{
		origin: origin,
		east:   vector{float32(-sinLon), float32(cosLon), 0}.times(EarthRadius),
		north:  vector{float32(-sinLat * cosLon), float32(-sinLat * sinLon), float32(cosLat)}.times(EarthRadius),
		up:     origin.times(EarthRadius),
	}
}

// gatherPixels collects the pixels in the block's box, and reports whether there are any.
func (b *blockSearch) gatherPixels(s *Swath, lat, lon float64) bool {
	f := frameAt(lat, lon)
	origin, east, north, up := f.origin, f.east, f.north, f.up
	found, within := b.found[:0], b.box
	var buffer [widestPatch]vector
	for i := range b.patches {
		p := &b.patches[i]
		c, reach := p.centre.minus(origin), p.radius*EarthRadius
		if !within.grown(reach).holds(c.dot(east), c.dot(north)) || c.dot(up)+reach < farSide {
			continue
		}
		for row := p.row; row < p.row+p.rows; row++ {
			first := row*int32(s.cols) + p.col
			for col, position := range s.span(int(row), int(p.col), int(p.to), buffer[:]) {
				d := position.minus(origin)
				if u, v := d.dot(east), d.dot(north); within.holds(u, v) {
					found = append(found, point{u, v, d.dot(up), first + int32(col)})
				}
			}
		}
	}
	b.found = found
	return len(found) > 0
}

// farSide is the height below which a pixel only seems to be in the box, from the other side of the Earth.
const farSide = -EarthRadius
