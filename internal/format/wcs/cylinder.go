package wcs

import (
	"math"

	"github.com/terasweep/terasweep/reproject"
)

// A cylinder lets a map run past native longitude 180, where WCSLIB ends it, by moving pixels whole turns.
type cylinder struct {
	origin, slope reproject.Point // native longitude is slope . (p - origin), in turns
	turn          reproject.Point // the step in pixels that goes once around
	middle        float64         // the longitude of the image's centre
}

// newCylinder is nil unless the image is such a map.
func newCylinder(t *transform, width, height int) *cylinder {
	if code := t.projection(); code != "CAR" && code != "CEA" && code != "MER" {
		return nil
	}
	origin, east, north := t.pixelAt(0, 0), t.pixelAt(360, 0), t.pixelAt(0, 1)
	c := &cylinder{origin: origin, turn: minus(east, origin)}
	north = minus(north, origin)
	area := c.turn.X*north.Y - c.turn.Y*north.X
	c.slope = reproject.Point{X: north.Y / area, Y: -north.X / area}
	half := reproject.Point{X: float64(width-1) / 2, Y: float64(height-1) / 2}
	c.middle = c.longitude(half)
	reach := math.Abs(c.slope.X*half.X) + math.Abs(c.slope.Y*half.Y)
	if !(math.Abs(c.middle)+reach > 0.5+1e-6) {
		return nil
	}
	return c
}

func minus(a, b reproject.Point) reproject.Point { return reproject.Point{X: a.X - b.X, Y: a.Y - b.Y} }

func (c *cylinder) longitude(p reproject.Point) float64 {
	return c.slope.X*(p.X-c.origin.X) + c.slope.Y*(p.Y-c.origin.Y)
}

// near moves p to within half a turn of a longitude.
func (c *cylinder) near(p reproject.Point, longitude float64) reproject.Point {
	turns := math.Round(c.longitude(p) - longitude)
	return reproject.Point{X: p.X - turns*c.turn.X, Y: p.Y - turns*c.turn.Y}
}
