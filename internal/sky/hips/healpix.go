package hips

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

const (
	// TileSide is the width of a tile, in pixels.
	TileSide   = 512
	tilePixels = TileSide * TileSide
	faces      = 12
)

// PixelAngle is the side, in radians, of a square with the area of a pixel in a tile of the order.
func PixelAngle(order int) float64 { return math.Sqrt(4*math.Pi/faces) / float64(int(TileSide)<<order) }

// OrderFor is the first order whose pixels are no wider than an angle in radians, give or take 1%.
func OrderFor(pixelAngle float64) int {
	return max(int(math.Ceil(math.Log2(PixelAngle(0)/(1.01*pixelAngle)))), 0)
}

// A Cell is one of the 12 * 4^Order cells of HEALPix, in the NESTED numbering. Each has a tile.
type Cell struct {
	Order int
	Index int64
}

func (c Cell) child(i int) Cell { return Cell{c.Order + 1, 4*c.Index + int64(i)} }

// Face is the base cell that holds c, with the pixels of c's order.
func (c Cell) Face() Face { return Face{int(c.Index >> (2 * c.Order)), TileSide << c.Order} }

// Area is the cell's tile among the pixels of its Face.
func (c Cell) Area() image.Rectangle {
	return squareOf(c.Index, c.Order, TileSide)
}

// squareOf places a descendant, depth orders down, in its ancestor's image. The even bits of an index count
// north-east, which is against the rows, and the odd ones north-west, along them.
func squareOf(index int64, depth, side int) image.Rectangle {
	var northEast, northWest int
	for bit := range depth {
		northEast |= int(index>>(2*bit)&1) << bit
		northWest |= int(index>>(2*bit+1)&1) << bit
	}
	corner := image.Pt(northWest, 1<<depth-1-northEast).Mul(side)
	return image.Rect(0, 0, side, side).Add(corner)
}

// Cap holds the cell. Its farthest point from the centre is a corner.
func (c Cell) Cap() reproject.Cap {
	face, corner := c.Face(), c.Area().Min
	at := func(x, y float64) toast.Vec {
		return face.direction(reproject.Point{X: float64(corner.X) + x*TileSide - 0.5, Y: float64(corner.Y) + y*TileSide - 0.5})
	}
	bound := reproject.Cap{Center: at(0.5, 0.5)}
	for _, v := range [...]toast.Vec{at(0, 0), at(1, 0), at(0, 1), at(1, 1)} {
		bound.Chord = max(bound.Chord, v.Sub(bound.Center).Norm())
	}
	return bound
}

// A Face is a base cell as an image of Side pixels square, with rows in FITS order: its first pixel is the
// east corner, and its first row ends in the north one. It is a reproject.Grid.
//
// The mapping is the HPX projection (Calabretta & Roukema 2007). With u east of the face's meridian and
// v north of the equator, both in units of 45 degrees:
//
//	|v| <= 1:  sin lat = 2v/3,             lon = u
//	|v| >  1:  |sin lat| = 1 - sigma^2/3,  lon = u/sigma,  where sigma = 2 - |v|
//
// A point costs a square root and a sine.
type Face struct{ Number, Side int }

// centre is the face's longitude and v, in units of 45 degrees.
func (f Face) centre() (lon, v float64) {
	v = float64(1 - f.Number/4)
	return float64(2*(f.Number%4)) + math.Abs(v), v
}

func (f Face) direction(p reproject.Point) toast.Vec {
	lon, v := f.centre()
	u := 1 - (p.X+p.Y+1)/float64(f.Side)
	v += (p.X - p.Y) / float64(f.Side)
	sinLat := 2 * v / 3
	cosLat := math.Sqrt(1 - sinLat*sinLat)
	if sigma := 2 - math.Abs(v); sigma < 1 {
		drop := sigma * sigma / 3
		sinLat = math.Copysign(1-drop, v)
		cosLat = math.Sqrt(drop * (2 - drop))
		u /= max(math.Abs(sigma), 1e-9) // any longitude serves at the pole
	}
	sinLon, cosLon := math.Sincos((lon + u) * math.Pi / 4)
	return toast.Vec{X: cosLat * cosLon, Y: cosLat * sinLon, Z: sinLat}
}

// ToSky implements reproject.Grid. Past the face's edges it goes on smoothly.
func (f Face) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	for i, p := range pixels {
		directions[i] = f.direction(p)
	}
}

// header names a cell's tile, and places it for programs that know only WCS.
func (c Cell) header() fits.Header {
	face, corner := c.Face(), c.Area().Min
	_, v := face.centre()
	side := float64(face.Side)
	step := 45 / side
	// The reference point is on the equator, at the multiple of 90 degrees at or before the face's meridian.
	sum := side*(1+math.Abs(v)) - float64(corner.X+corner.Y) + 1
	difference := side*v + float64(corner.X-corner.Y)
	return fits.Header{
		fits.Card("ORDER", c.Order), fits.Card("NPIX", c.Index),
		fits.Card("CTYPE1", "RA---HPX"), fits.Card("CTYPE2", "DEC--HPX"), fits.Card("RADESYS", "ICRS"),
		fits.Card("CRVAL1", float64(90*(face.Number%4))), fits.Card("CRVAL2", 0.0),
		fits.Card("CRPIX1", (sum-difference)/2), fits.Card("CRPIX2", (sum+difference)/2),
		fits.Card("CD1_1", -step), fits.Card("CD1_2", -step), fits.Card("CD2_1", step), fits.Card("CD2_2", -step),
		fits.Card("PV2_1", 4), fits.Card("PV2_2", 3),
	}
}
