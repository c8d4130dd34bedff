package summary

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Box is in degrees. If West is greater than East, it crosses the antimeridian.
type Box struct{ West, South, East, North float64 }

func (b *Box) holds(lon, lat float64) bool {
	if math.Abs(lon) > 180 {
		lon = math.Remainder(lon, 360)
	}
	pastWest, beforeEast := lon >= b.West, lon <= b.East
	return lat >= b.South && lat <= b.North && (pastWest && beforeEast || b.West > b.East && (pastWest || beforeEast))
}

// Regions says how to read the polygons, whose file is a task's last input.
type Regions struct{ Property string }

// A Sum adds up the cells that have a value, each times its weight.
type Sum struct {
	Total float64
	Cells int
	Area  float64 // of the weights, in square kilometres
}

func (s *Sum) add(t Sum) { *s = Sum{s.Total + t.Total, s.Cells + t.Cells, s.Area + t.Area} }

func (s Sum) mean() float64 { return s.Total / s.Area }

// integral is the sum of the values times their areas, or NaN if there is none.
func (s Sum) integral() float64 {
	if s.Cells == 0 {
		return math.NaN()
	}
	return s.Total
}

// An area is the weight of each cell of a grid: overall, and in each region.
type area struct {
	weights []float32
	unit    float64          // the square kilometres that a weight of 1 stands for
	shares  [][]region.Share // by region, with each Part in square kilometres
}

func (t TilePeriod) area(g grids.Grid, regions []region.Region) (a area, err error) {
	a.unit = 1
	if g.Map == nil && regions == nil { // MODIS's cells are all alike
		a.unit = math.Pow(sinusoidal.TileWidth/1000/float64(g.Size), 2)
		a.weights = slices.Repeat([]float32{1}, g.Cells())
	} else if err := a.measure(g, regions); err != nil {
		return a, err
	}
	if t.Box == nil {
		return a, nil
	}
	return a, g.Centres(func(row int, lons, lats []float64) {
		for col, lon := range lons {
			if !t.Box.holds(lon, lats[col]) {
				a.weights[row*len(lons)+col] = 0
			}
		}
	})
}

// measure weighs the cells by their true areas, and by how much of each lies in any region.
func (a *area) measure(g grids.Grid, regions []region.Region) error {
	w, err := g.Window()
	if err != nil {
		return err
	}
	areas := w.Areas()
	if a.weights = areas; regions == nil {
		return nil
	}
	each, union := region.Cover(regions, w)
	a.weights, a.shares = make([]float32, len(areas)), each
	for _, s := range union {
		a.weights[s.Cell] = s.Part * areas[s.Cell]
	}
	for _, shares := range a.shares {
		for i, s := range shares {
			shares[i].Part *= areas[s.Cell]
		}
	}
	return nil
}

func (a *area) sum(values []float64) Sum {
	total, cells, weight := 0.0, 0, 0.0 // apart, so that they stay in registers
	for i, v := range values {
		if w := float64(a.weights[i]); w > 0 && !math.IsNaN(v) {
			total, cells, weight = total+float64(w*v), cells+1, weight+w
		}
	}
	return Sum{total * a.unit, cells, weight * a.unit}
}

func sumOver(shares []region.Share, values []float64) Sum {
	total, cells, weight := 0.0, 0, 0.0
	for _, share := range shares {
		if v, w := values[share.Cell], float64(share.Part); !math.IsNaN(v) {
			total, cells, weight = total+float64(w*v), cells+1, weight+w
		}
	}
	return Sum{total, cells, weight}
}

// InRegion is a variable's sums over the part of one region that lies in a tile.
type InRegion struct {
	Region      int
	Daily       []Sum
	Mean, Total Sum
}
