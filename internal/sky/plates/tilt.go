package plates

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// minTiltPlates is the fewest plates across which a tilt adds up to more than their own gains hide.
	minTiltPlates = 100
	// typicalTilt is that of the flats of synthetic surveys. It holds back a tilt that few plates measure.
	typicalTilt = 0.005
)

// A tilt is the change in the logarithm of a group's flat across a plate, along one axis.
type tilt struct {
	group *group
	axis  int
}

// at is where a link lies on one of its plates, from the middle, or 0 if that plate is not of the group.
func (t tilt) at(plates []*plate, l link, side int) float64 {
	if plates[[2]int{l.A, l.B}[side]].group != t.group {
		return 0
	}
	return l.At[side][t.axis] - 0.5
}

// removeTilts mends flats that took the sky's mean slope for their own, and the links that were measured with them.
//
// Such a tilt makes every plate seem brighter than its neighbour on one side, so that matching them adds up
// to a drift of the gains across the sky. The plates' true gains have no such trend. So the fitted gains are
// regressed on the drift that each tilt would cause, with a mean for each group.
func removeTilts(plates []*plate, links []link) {
	var groups []*group
	var tilts []tilt
	for _, p := range plates {
		if g := p.group; !slices.Contains(groups, g) {
			groups = append(groups, g)
			if g.flat.Light.Side > 0 && len(g.plates) >= minTiltPlates {
				tilts = append(tilts, tilt{g, 0}, tilt{g, 1})
			}
		}
	}
	if len(tilts) == 0 {
		return
	}
	same := slices.DeleteFunc(slices.Clone(links), func(l link) bool { return plates[l.A].Band != plates[l.B].Band })
	// gainsFor returns the logarithms of the gains that match links with the given ratios, less each group's mean.
	gainsFor := func(logRatio func(link) float64) []float64 {
		gains := fitDifferences(make([]float64, len(plates)), gainPriorWeight, each(same, func(l link) difference {
			return difference{l.A, l.B, -logRatio(l), l.Weight}
		}))
		for _, g := range groups {
			mean := 0.0
			for _, p := range g.plates {
				mean += gains[p.index] / float64(len(g.plates))
			}
			for _, p := range g.plates {
				gains[p.index] -= mean
			}
		}
		return gains
	}
	drifts := each(tilts, func(t tilt) []float64 {
		return gainsFor(func(l link) float64 { return t.at(plates, l, 0) - t.at(plates, l, 1) })
	})
	for i, size := range ridgeFit(gainsFor(func(l link) float64 { return l.LogRatio }), drifts, typicalTilt) {
		tilts[i].remove(size, plates, links)
	}
}

// ridgeFit is the likeliest coefficients of the columns in y, if they have the given spread about 0 and most of y is noise.
func ridgeFit(y []float64, columns [][]float64, spread float64) []float64 {
	n := len(columns)
	normal, right := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	ridge := dot(y, y) / float64(len(y)) / (spread * spread)
	for i := range n {
		right.SetVec(i, dot(columns[i], y))
		normal.SetSym(i, i, dot(columns[i], columns[i])+ridge)
		for j := range i {
			normal.SetSym(i, j, dot(columns[i], columns[j]))
		}
	}
	var factor mat.Cholesky
	var coefficients mat.VecDense
	if !factor.Factorize(normal) || factor.SolveVecTo(&coefficients, right) != nil {
		return nil // no overlap measured a gain
	}
	return coefficients.RawVector().Data
}

func (t tilt) remove(size float64, plates []*plate, links []link) {
	inverse := t.group.inverse
	for i := range inverse.Cells {
		cell := [2]int{i % inverse.Side, i / inverse.Side}[t.axis]
		inverse.Cells[i] *= float32(math.Exp(-size * ((float64(cell)+0.5)/float64(inverse.Side) - 0.5)))
	}
	for i, l := range links {
		links[i].LogRatio -= size * (t.at(plates, l, 0) - t.at(plates, l, 1))
		for side := range l.Sky {
			links[i].Sky[side] *= math.Exp(-size * t.at(plates, l, side))
		}
	}
}
