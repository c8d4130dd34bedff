package sinusoidal

import (
	"math"
	"sync"
)

// A vector is a point of the unit sphere, to within half a metre on the ground.
// All parts are NaN where a pixel has no position.
type vector struct{ x, y, z float32 }

func (a vector) plus(b vector) vector   { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vector) minus(b vector) vector  { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) times(f float32) vector { return vector{a.x * f, a.y * f, a.z * f} }
func (a vector) dot(b vector) float32   { return a.x*b.x + a.y*b.y + a.z*b.z }

func (a vector) length() float64 { return math.Sqrt(float64(a.dot(a))) }

func (a vector) latLon() (lat, lon float64) {
	x, y, z := float64(a.x), float64(a.y), float64(a.z)
	return math.Atan2(z, math.Hypot(x, y)) / radian, math.Atan2(y, x) / radian
}

// degreeTable holds the sine and cosine of each whole degree from -360 to 360.
type degreeTable [721][2]float64

var wholeDegrees = sync.OnceValue(func() *degreeTable {
	var t degreeTable
	for i := range t {
		t[i][0], t[i][1] = math.Sincos(float64(i-360) * radian)
	}
	return &t
})

// sincos is right to 1e-9, and several times as fast as math.Sincos.
func (t *degreeTable) sincos(degrees float64) (sin, cos float64) {
	i := int(degrees + 360.5)
	d := (degrees - float64(i-360)) * radian
	s, c := d-d*d*d*(1.0/6), 1-d*d*0.5
	return t[i][0]*c + t[i][1]*s, t[i][1]*c - t[i][0]*s
}

// toVectors converts positions. Those off the globe, such as fill values, become unknown.
func toVectors(lats, lons []float64, out []vector) {
	table, nan := wholeDegrees(), float32(math.NaN())
	for i, lat := range lats {
		if lon := lons[i]; math.Abs(lat) <= 90 && math.Abs(lon) <= 360 {
			sinLat, cosLat := table.sincos(lat)
			sinLon, cosLon := table.sincos(lon)
			out[i] = vector{float32(cosLat * cosLon), float32(cosLat * sinLon), float32(sinLat)}
		} else {
			out[i] = vector{nan, nan, nan}
		}
	}
}
