package region

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// newRing takes a ring that runs either way round, closed or not.
func newRing(positions [][]float64, hole, fromGIS bool) (ring, error) {
	if len(positions) < 3 {
		return nil, errors.New("a ring has fewer than three points")
	}
	var written ring
	for _, p := range append(positions, positions[0]) {
		if !isLonLat(p) {
			return nil, fmt.Errorf("%v is not a longitude and a latitude; convert the file with ogr2ogr -t_srs EPSG:4326", p)
		}
		written = append(written, point{p[0], min(max(p[1], -90), 90)})
	}
	r, err := written.asMeant(hole, fromGIS)
	if err != nil {
		return nil, err
	}
	if r.isClockwise() != hole {
		slices.Reverse(r)
	}
	return r, nil
}

// asMeant decides whether a closed ring's long edges go most of the way round the globe, or cross the antimeridian.
// A GIS draws them as written, and keeps a shapefile's clockwise rings, so in its files the winding says nothing.
func (r ring) asMeant(hole, fromGIS bool) (ring, error) {
	const tall, large, fewCorners = 10, 25, 20 // degrees, degrees and points
	crossing := r.unwrapped()
	southWest, northEast := r.box()
	low, high := crossing.box()
	width, height := high.x-low.x, high.y-low.y
	roundPole := len(crossing) > len(r)
	isBox := !slices.ContainsFunc(r, func(p point) bool { return p.x != southWest.x && p.x != northEast.x })
	switch {
	case roundPole && len(r) < fewCorners && southWest.y < 0 && northEast.y > 0: // no polar cap is drawn over the equator
		return r, nil
	case roundPole || !isBox || slices.Equal(crossing, r):
		return crossing, nil
	case height > max(tall, 2*width): // the strip that a box of nearly all the world leaves out
		return r, nil
	case max(width, height) <= large:
		return crossing, nil
	case fromGIS || r.isClockwise() == hole:
		return r, nil
	case height <= large:
		return crossing, nil
	}
	return nil, fmt.Errorf("its box may run east from %g to %g, or across the antimeridian; for the first list its corners in reverse, and for the second write %[1]g as %[3]g",
		southWest.x, northEast.x, southWest.x+360)
}

// unwrapped goes on past the antimeridian where a closed ring jumps there. The standard has polygons cut instead, but many files do not.
func (r ring) unwrapped() ring {
	const jump = 270
	joined, turns := ring{r[0]}, 0.0
	for i, p := range r[1:] {
		if step := p.x - r[i].x; math.Abs(step) > jump && math.Abs(step) < 360-1e-3 {
			turns -= math.Copysign(360, step)
		}
		joined = append(joined, point{p.x + turns, p.y})
	}
	if turns != 0 { // it goes round a pole
		pole := math.Copysign(90, r[0].y)
		joined = append(joined, point{r[0].x + turns, pole}, point{r[0].x, pole})
	}
	return joined
}

func (r ring) isClockwise() bool {
	twiceArea := 0.0
	for i, a := range r {
		b := r[(i+1)%len(r)]
		twiceArea += (a.x - b.x) * (a.y + b.y)
	}
	return twiceArea < 0
}
