package sinusoidal

import "math"

// A Projected source is an image on any map. The outer corner of the pixel in a column and row is at
// x = Origin[0] + col*Across[0] + row*Down[0], and y likewise.
type Projected struct {
	Projection
	Cols, Rows           int
	Origin, Across, Down [2]float64
	Metres               float64 // about how long a unit of x and y is
}

// Spacing is the shorter side of a pixel.
func (p *Projected) Spacing() float64 {
	return min(math.Hypot(p.Across[0], p.Across[1]), math.Hypot(p.Down[0], p.Down[1])) * p.Metres
}

// Tiles lists those that the image overlaps, and perhaps a few beside them.
func (p *Projected) Tiles() []Tile { return tilesUnder(p.lattice) }

func (p *Projected) at(col, row float64) (x, y float64) {
	return p.Origin[0] + col*p.Across[0] + row*p.Down[0], p.Origin[1] + col*p.Across[1] + row*p.Down[1]
}

func (p *Projected) lattice(n int) (lons, lats []float64) {
	lons, lats = lattice(n, func(u, v float64) (float64, float64) { return p.at(u*float64(p.Cols), v*float64(p.Rows)) })
	p.ToLonLat(lons, lats)
	return lons, lats
}

func (p *Projected) shape() (cols, rows int, wraps bool) {
	_, period := p.Seam()
	return p.Cols, p.Rows, period > 0 && math.Abs(math.Abs(p.Across[0])*float64(p.Cols)-period) < math.Abs(p.Across[0])/2
}

func (p *Projected) project(lon, lat []float64) {
	p.FromLonLat(lon, lat)
	_, period := p.Seam()
	centre, _ := p.at(float64(p.Cols)/2, float64(p.Rows)/2)
	determinant := p.Across[0]*p.Down[1] - p.Across[1]*p.Down[0]
	nudge := tieBreak * p.Spacing() / p.Metres
	for i := range lon {
		x, y := nearest(lon[i]+nudge, centre, period)-p.Origin[0], lat[i]-nudge-p.Origin[1]
		if period == 360 {
			y = southOf(lat[i], nudge) - p.Origin[1]
		}
		lon[i], lat[i] = (x*p.Down[1]-y*p.Down[0])/determinant, (y*p.Across[0]-x*p.Across[1])/determinant
	}
}
