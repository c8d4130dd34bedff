package toast

import "math"

// Vec is a direction: a unit vector with X towards longitude 0 and Z towards the north pole.
type Vec struct{ X, Y, Z float64 }

const degree = math.Pi / 180

// FromLonLat is the direction at a longitude (or RA) and latitude (or Dec) in degrees.
func FromLonLat(lon, lat float64) Vec {
	sinLon, cosLon := math.Sincos(lon * degree)
	sinLat, cosLat := math.Sincos(lat * degree)
	return Vec{cosLat * cosLon, cosLat * sinLon, sinLat}
}

// LonLat gives the longitude, from 0 to 360, and the latitude in degrees.
func (v Vec) LonLat() (lon, lat float64) {
	lon = math.Atan2(v.Y, v.X) / degree
	if lon < 0 {
		lon += 360
	}
	return lon, math.Atan2(v.Z, math.Sqrt(v.X*v.X+v.Y*v.Y)) / degree
}

// Add is the vector sum.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub is the vector difference.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale multiplies v by s.
func (v Vec) Scale(s float64) Vec { return Vec{v.X * s, v.Y * s, v.Z * s} }

// Dot is the scalar product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Cross is the vector product.
func (v Vec) Cross(w Vec) Vec {
	return Vec{v.Y*w.Z - v.Z*w.Y, v.Z*w.X - v.X*w.Z, v.X*w.Y - v.Y*w.X}
}

// Norm is the length of v.
func (v Vec) Norm() float64 { return math.Sqrt(v.Dot(v)) }

// Unit scales v to length 1.
func (v Vec) Unit() Vec { return v.Scale(1 / v.Norm()) }

// Angle is the angle between two directions in radians, accurate however small it is.
func (v Vec) Angle(w Vec) float64 { return 2 * math.Atan2(v.Sub(w).Norm(), v.Add(w).Norm()) }

func midpoint(v, w Vec) Vec { return v.Add(w).Unit() }
