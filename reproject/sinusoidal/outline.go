package sinusoidal

import "math"

// lattice gives n by n points by rows, for u and v from 0 to 1.
func lattice(n int, at func(u, v float64) (x, y float64)) (xs, ys []float64) {
	xs, ys = make([]float64, n*n), make([]float64, n*n)
	for i := range xs {
		xs[i], ys[i] = at(float64(i%n)/float64(n-1), float64(i/n)/float64(n-1))
	}
	return xs, ys
}

// Lattice gives the longitudes and latitudes of n by n points that span a source, edges included. Some may be NaN.
func Lattice(source Source, n int) (lons, lats []float64) { return source.lattice(n) }

func (r *Raster) lattice(n int) (lons, lats []float64) {
	lons, lats = lattice(n, func(u, v float64) (float64, float64) {
		y := r.Top + v*(r.Bottom-r.Top)
		edge := math.Pi * EarthRadius * math.Cos(y/EarthRadius) * (1 - 1e-12)
		x := r.Left + u*(r.Right-r.Left)
		if onGlobe := min(max(x, -edge), edge); onGlobe >= r.Left && onGlobe <= r.Right {
			x = onGlobe
		}
		return x, y
	})
	MODIS{}.ToLonLat(lons, lats)
	return lons, lats
}

func (g *LatLon) lattice(n int) (lons, lats []float64) {
	south, north := g.lat.extent()
	west, east := g.lon.extent()
	return lattice(n, func(u, v float64) (float64, float64) {
		return west + u*(east-west), min(max(south+v*(north-south), -90), 90)
	})
}

func (s *Swath) lattice(n int) (lons, lats []float64) {
	return lattice(n, func(u, v float64) (float64, float64) {
		lat, lon := s.Position(int(v*float64(len(s.rows)-1)), int(u*float64(s.cols-1)))
		return lon, lat
	})
}

// Lattice is as for a source.
func (w Window) Lattice(n int) (lons, lats []float64) {
	lons, lats = lattice(n, func(u, v float64) (float64, float64) { return u * float64(w.Cols), v * float64(w.Rows) })
	w.CellsToLonLat(lons, lats)
	return lons, lats
}

// Tiles lists those that the window overlaps, and perhaps a few beside them.
func (w Window) Tiles() []Tile { return tilesUnder(w.Lattice) }

func tilesUnder(lattice func(n int) (lons, lats []float64)) []Tile {
	var set tileSet
	boxesUnder(lattice, set.addBox)
	return set.list()
}

// boxesUnder covers a part of a map with boxes of longitude and latitude, one for each square of its lattice.
func boxesUnder(lattice func(n int) (lons, lats []float64), add func(west, south, east, north float64)) {
	const n, beyondEdge = 33, 12 // degrees that the globe may run on in a square that leaves it
	lons, lats := lattice(n)
	for i := range n*n - n {
		if i%n == n-1 {
			continue
		}
		west, south, east, north, valid := math.Inf(1), 90.0, math.Inf(-1), -90.0, 0
		for _, corner := range [4]int{i, i + 1, i + n, i + n + 1} {
			lon, lat := lons[corner], lats[corner]
			if math.IsNaN(lon + lat) {
				continue
			}
			if valid++; valid > 1 {
				lon = nearest(lon, west, 360)
			}
			west, south, east, north = min(west, lon), min(south, lat), max(east, lon), max(north, lat)
		}
		// Sides bow by more, the more longitude they span.
		bow := min((east-west)*radian/2, 1)*max(north-south, (east-west)*math.Cos(max(north, -south)*radian)) + 1e-7
		switch {
		case valid == 0:
		case valid < 4:
			add(-180, south-beyondEdge, 180, north+beyondEdge)
		case east-west > 80 && north > -south: // a pole is near
			add(-180, south-bow, 180, 90)
		case east-west > 80:
			add(-180, -90, 180, north+bow)
		default:
			add(west-(east-west)/8-1e-7, south-bow, east+(east-west)/8+1e-7, north+bow)
		}
	}
}
