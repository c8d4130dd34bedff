package sinusoidal

import (
	"errors"
	"math"
	"slices"
)

// A LatLon is a grid whose rows are parallels and whose columns are meridians.
type LatLon struct {
	lat, lon axis
	wraps    bool
}

// An axis is a list of centres. Its numbers are multiplied by sign, so that they increase.
type axis struct {
	centres   []float64
	sign      float64
	low, high float64 // the outer edges
	even      bool    // its steps differ only by rounding
}

// NewLatLon takes the centres of the rows and columns. Each list may rise or fall, in
// even steps or not, and longitudes may start anywhere and pass 180 or 360.
func NewLatLon(lats, lons []float64) (*LatLon, error) {
	lons = slices.Clone(lons)
	for i := 1; i < len(lons); i++ {
		lons[i] -= 360 * math.Round((lons[i]-lons[i-1])/360)
	}
	lat, latOK := newAxis(lats)
	lon, lonOK := newAxis(lons)
	if !latOK || !lonOK || max(slices.Max(lats), -slices.Min(lats)) > 90.001 || math.Abs(lons[0]) > 720 {
		return nil, errors.New("the latitudes and longitudes are not two or more each, in order and on the globe")
	}
	g := &LatLon{lat: lat, lon: lon, wraps: lon.high-lon.low > 360-lon.step()/2}
	if g.wraps {
		g.lon.low, g.lon.high = lon.centres[0], lon.centres[0]+360
		// A Gaussian grid stops just short of the poles.
		if lat.low-lat.step()/2 < -90 {
			g.lat.low = -90
		}
		if lat.high+lat.step()/2 > 90 {
			g.lat.high = 90
		}
	}
	return g, nil
}

func newAxis(centres []float64) (axis, bool) {
	n := len(centres)
	if n < 2 {
		return axis{}, false
	}
	a := axis{centres: make([]float64, n), sign: math.Copysign(1, centres[1]-centres[0])}
	for i, c := range centres {
		a.centres[i] = a.sign * c
		if i > 0 && !(a.centres[i] > a.centres[i-1]) {
			return axis{}, false
		}
	}
	a.low, a.high = 1.5*a.centres[0]-0.5*a.centres[1], 1.5*a.centres[n-1]-0.5*a.centres[n-2]
	a.even = true
	for i, c := range a.centres {
		a.even = a.even && math.Abs(a.evenIndex(c)-0.5-float64(i)) < 0.01
	}
	return a, true
}

func (a *axis) step() float64 { return (a.high - a.low) / float64(len(a.centres)) }

func (a *axis) extent() (least, most float64) {
	return min(a.sign*a.low, a.sign*a.high), max(a.sign*a.low, a.sign*a.high)
}

// index gives the fractional index of v. It searches from *hint, and leaves it at the answer.
func (a *axis) index(v float64, hint *int) float64 {
	if v < a.low || v > a.high {
		return math.NaN()
	}
	i := *hint
	for i > 0 && v < a.centres[i] {
		i--
	}
	for i < len(a.centres)-2 && v >= a.centres[i+1] {
		i++
	}
	*hint = i
	return max(float64(i)+(v-a.centres[i])/(a.centres[i+1]-a.centres[i]), -0.5)
}

// Spacing is the mean distance between rows.
func (g *LatLon) Spacing() float64 { return g.lat.step() * radian * EarthRadius }

// Window describes the grid's own cells, north up, if its columns are evenly spaced. If its rows are not, it also gives
// their latitudes, for [NewUneven].
func (g *LatLon) Window() (w Window, lats []float64, ok bool) {
	outer := func(a *axis, side float64) float64 {
		middle, half := a.sign*(a.centres[0]+a.centres[len(a.centres)-1])/2, a.pitch()*float64(len(a.centres))/2
		return middle + side*half
	}
	w = Window{Geographic{}, len(g.lon.centres), len(g.lat.centres), outer(&g.lon, -1), outer(&g.lat, 1), g.lon.pitch(), g.lat.pitch(), radian * EarthRadius}
	if !g.lat.even {
		for _, centre := range g.lat.centres {
			lats = append(lats, g.lat.sign*centre)
		}
		slices.Sort(lats)
		slices.Reverse(lats)
		south, north := g.lat.extent()
		w.Top, w.Height = north, (north-south)/float64(w.Rows)
	}
	return w, lats, g.lon.even
}

// Tiles lists the tiles that the grid overlaps.
func (g *LatLon) Tiles() []Tile {
	south, north := g.lat.extent()
	west, east := g.lon.extent()
	return TilesInBox(west, south, east, north)
}

func (g *LatLon) match(grid Grid, first int, m *matches) { matchRegular(g, grid, first, m) }

func (g *LatLon) shape() (cols, rows int, wraps bool) {
	return len(g.lon.centres), len(g.lat.centres), g.wraps
}

func (g *LatLon) place(_ Grid, r Row, x []float64) float64 {
	last, hint := len(g.lon.centres)-1, 0
	for col := r.From; col < r.To; col++ {
		lon := g.lon.sign * r.Lon(col)
		lon -= 360 * math.Floor((lon-g.lon.low)/360)
		if end := g.lon.centres[last]; g.wraps && lon > end {
			x[col] = float64(last) + (lon-end)/(g.lon.high-end)
		} else {
			x[col] = g.lon.index(lon, &hint)
		}
	}
	hint = 0
	return g.lat.index(g.lat.sign*r.Lat, &hint)
}
