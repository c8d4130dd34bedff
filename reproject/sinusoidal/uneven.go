package sinusoidal

import "slices"

// Uneven is a geographic Projection for rows at uneven latitudes, such as a Gaussian grid's. Its y runs evenly through them.
type Uneven struct {
	Projection
	ys, lats []float64 // of the rows' edges and centres, from the south
}

// NewUneven takes the latitudes of the rows' centres, from the north, and of their outer edges. Two rows meet halfway between their centres.
func NewUneven(geographic Projection, centres []float64, south, north float64) *Uneven {
	u := &Uneven{Projection: geographic, lats: []float64{south}}
	for i, centre := range slices.Backward(centres) {
		edge := north
		if i > 0 {
			edge = (centre + centres[i-1]) / 2
		}
		u.lats = append(u.lats, centre, edge)
	}
	for i := range u.lats {
		u.ys = append(u.ys, south+(north-south)*float64(i)/float64(len(u.lats)-1))
	}
	return u
}

// ToLonLat implements Projection.
func (u *Uneven) ToLonLat(x, y []float64) {
	restate(y, u.ys, u.lats)
	u.Projection.ToLonLat(x, y)
}

// FromLonLat implements Projection.
func (u *Uneven) FromLonLat(lon, lat []float64) {
	u.Projection.FromLonLat(lon, lat)
	restate(lat, u.lats, u.ys)
}

// restate interpolates between two rising lists that have the same ends. Values beyond those stay as they are.
func restate(values, from, to []float64) {
	for i, v := range values {
		if k, _ := slices.BinarySearch(from, v); k > 0 && k < len(from) {
			values[i] = to[k-1] + (to[k]-to[k-1])*(v-from[k-1])/(from[k]-from[k-1])
		}
	}
}
