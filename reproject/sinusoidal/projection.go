package sinusoidal

import "math"

// A Projection relates the x and y of a map to longitude and latitude. It converts in
// place, and gives NaN for a point that has no counterpart.
type Projection interface {
	ToLonLat(x, y []float64)
	FromLonLat(lon, lat []float64)
	// Seam gives the longitude opposite the map's cut, and the distance in x after
	// which the map repeats, or 0 if it does not.
	Seam() (meridian, period float64)
}

// Geographic is the Projection whose x and y are longitude and latitude.
type Geographic struct{}

// ToLonLat leaves longitudes past 180 as they are.
func (Geographic) ToLonLat(x, y []float64) {
	for i, lat := range y {
		if math.Abs(lat) > 90+1e-9 {
			x[i], y[i] = math.NaN(), math.NaN()
		}
	}
}

// FromLonLat changes nothing.
func (Geographic) FromLonLat(_, _ []float64) {}

// Seam implements Projection.
func (Geographic) Seam() (meridian, period float64) { return 0, 360 }

// MODIS is the Projection of the tiles.
type MODIS struct{}

// ToLonLat implements Projection.
func (MODIS) ToLonLat(x, y []float64) {
	for i := range x {
		lat := y[i] / EarthRadius
		x[i], y[i] = x[i]/(EarthRadius*radian*math.Cos(lat)), lat/radian
		if !(math.Abs(x[i]) <= 180 && math.Abs(y[i]) <= 90) {
			x[i], y[i] = math.NaN(), math.NaN()
		}
	}
}

// FromLonLat implements Projection.
func (MODIS) FromLonLat(lon, lat []float64) {
	for i := range lon {
		lon[i] = math.Remainder(lon[i], 360) * radian * EarthRadius * math.Cos(lat[i]*radian)
		lat[i] *= radian * EarthRadius
	}
}

// Seam implements Projection.
func (MODIS) Seam() (meridian, period float64) { return 0, 0 }

// nearest moves x by whole periods, to lie as near to centre as it can.
func nearest(x, centre, period float64) float64 {
	if period == 0 || math.Abs(x-centre) <= period/2 {
		return x
	}
	return centre + math.Remainder(x-centre, period)
}
