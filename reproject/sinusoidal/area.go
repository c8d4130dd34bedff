package sinusoidal

import "math"

// The WGS 84 ellipsoid, in kilometres.
const (
	equatorialRadius    = 6378.137
	eccentricitySquared = 0.00669437999014
)

// areaToEquator is the ellipsoid's area between the equator and a latitude, for each degree of longitude (Snyder 1987, 3-12).
func areaToEquator(lat float64) float64 {
	e, sin := math.Sqrt(eccentricitySquared), math.Sin(min(max(lat, -90), 90)*radian)
	q := (1 - e*e) * (sin/(1-e*e*sin*sin) + math.Atanh(e*sin)/e)
	return equatorialRadius * equatorialRadius * q / 2 * radian
}

func onEllipsoid(lon, lat float64) [3]float64 {
	sinLon, cosLon := math.Sincos(lon * radian)
	sinLat, cosLat := math.Sincos(lat * radian)
	normal := equatorialRadius / math.Sqrt(1-eccentricitySquared*sinLat*sinLat)
	return [3]float64{normal * cosLat * cosLon, normal * cosLat * sinLon, normal * (1 - eccentricitySquared) * sinLat}
}

// Areas gives each cell's area on the WGS 84 ellipsoid, in square kilometres. It is 0 off the globe.
func (w Window) Areas() []float32 {
	areas := make([]float32, w.Cols*w.Rows)
	if w.isGeographic() {
		edges := w.parallels(0, w.Rows+1)
		for row := range w.Rows {
			fill(areas[row*w.Cols:][:w.Cols], float32(w.Width*(areaToEquator(edges[row])-areaToEquator(edges[row+1]))))
		}
		return areas
	}
	nominal := w.Width * w.Height * w.Metres * w.Metres / 1e6
	m := &mesh{cols: w.Cols, rows: w.Rows, side: facetSide, dims: 1, tolerance: 1e-5 * nominal, exact: w.areasAt}
	for row, p := range rowsOf(m) {
		for col, area := range p[0] {
			if area > 0 {
				areas[row*w.Cols+col] = float32(area)
			}
		}
	}
	return areas
}

// areasAt takes the cross product of the ground's derivatives by column and by row.
func (w Window) areasAt(p *points) {
	step := 100 / w.cellMetres() // in cells; short, but far above the rounding of a projection
	var lons, lats []float64
	for i := range p[0] {
		col, row := p[0][i]+0.5, p[1][i]+0.5
		lons = append(lons, col-step/2, col+step/2, col, col)
		lats = append(lats, row, row, row-step/2, row+step/2)
	}
	w.CellsToLonLat(lons, lats)
	difference := func(i int) (x, y, z float64) {
		a, b := onEllipsoid(lons[i], lats[i]), onEllipsoid(lons[i+1], lats[i+1])
		return (b[0] - a[0]) / step, (b[1] - a[1]) / step, (b[2] - a[2]) / step
	}
	for i := range p[0] {
		ax, ay, az := difference(4 * i)
		bx, by, bz := difference(4*i + 2)
		p[0][i] = math.Hypot(math.Hypot(ay*bz-az*by, az*bx-ax*bz), ax*by-ay*bx)
	}
}

// Bounds is a box of longitude and latitude around the window, within 180 degrees of a meridian
// about which the map has no cut. West is greater than east if the window is off the globe.
func (w Window) Bounds() (west, south, east, north float64) {
	meridian, period := w.Seam()
	if period > 0 {
		meridian += (w.Left + w.Width*float64(w.Cols)/2) / period * 360
	}
	west, south, east, north = math.Inf(1), 90, math.Inf(-1), -90
	boxesUnder(w.Lattice, func(left, bottom, right, top float64) {
		shift := nearest((left+right)/2, meridian, 360) - (left+right)/2
		if right-left >= 360 || left+shift < meridian-180 || right+shift > meridian+180 {
			left, right, shift = meridian-180, meridian+180, 0
		}
		west, south, east, north = min(west, left+shift), min(south, bottom), max(east, right+shift), max(north, top)
	})
	const short = 1e-8 // of the cut, where a projection might take either side
	return max(west, meridian-180+short), max(south, -90), min(east, meridian+180-short), min(north, 90)
}
