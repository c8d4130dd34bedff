package reproject

import (
	"math"

	"github.com/terasweep/terasweep/toast"
)

// PlateCarree is a picture of the whole sphere, north up, with longitude 0 in the middle.
// Longitude grows to the left on a sky and to the right on a planet.
type PlateCarree struct {
	Width, Height int
	Planet        bool
}

func (p PlateCarree) pixelsPerRadian() (x, y float64) {
	x = -float64(p.Width) / (2 * math.Pi)
	if p.Planet {
		x = -x
	}
	return x, -float64(p.Height) / math.Pi
}

// ToSky implements Projection.
func (p PlateCarree) ToSky(pixels []Point, directions []toast.Vec) {
	sx, sy := p.pixelsPerRadian()
	for i, q := range pixels {
		lon, lat := (q.X-float64(p.Width-1)/2)/sx, (q.Y-float64(p.Height-1)/2)/sy
		directions[i] = toast.FromLonLat(lon*180/math.Pi, lat*180/math.Pi)
	}
}

// ToPixels implements Projection.
func (p PlateCarree) ToPixels(directions []toast.Vec, pixels []Point) {
	sx, sy := p.pixelsPerRadian()
	for i, v := range directions {
		lon, lat := math.Atan2(v.Y, v.X), math.Atan2(v.Z, math.Sqrt(v.X*v.X+v.Y*v.Y))
		pixels[i] = Point{lon*sx + float64(p.Width-1)/2, lat*sy + float64(p.Height-1)/2}
	}
}

// Square is the projection of the TOAST square itself, for resampling out of it.
type Square toast.Grid

// ToSky implements Projection, to the nearest 1/256 of a pixel.
func (s Square) ToSky(pixels []Point, directions []toast.Vec) {
	const finer = 8
	fine := toast.Grid{Level: s.Level + finer, Planet: s.Planet}
	index := func(x float64) int { return min(max(int((x+0.5)*(1<<finer)), 0), fine.Size()-1) }
	for i, p := range pixels {
		directions[i] = fine.Center(index(p.X), index(p.Y))
	}
}

// ToPixels implements Projection.
func (s Square) ToPixels(directions []toast.Vec, pixels []Point) {
	for i, v := range directions {
		pixels[i].X, pixels[i].Y = toast.Grid(s).Locate(v)
	}
}
