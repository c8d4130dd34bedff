// Package summary reduces daily tiles to means and totals over time and area, maps, and time series at sites.
package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// Every says how the days are grouped.
type Every string

// The groupings.
const (
	Monthly Every = "month"
	Yearly  Every = "year"
	Whole   Every = "all"
)

// Everies lists them.
var Everies = []Every{Monthly, Yearly, Whole}

// Label names the period that a day belongs to.
func (e Every) Label(day calendar.Day) string {
	if e == Whole {
		return string(Whole)
	}
	return day.Time().Format(map[Every]string{Monthly: "2006-01", Yearly: "2006"}[e])
}

// A TilePeriod is the days of one tile and period that have a file.
type TilePeriod struct {
	Tile      sinusoidal.Tile
	Size      int
	Length    int // the job's days in the period, which a cell must all have for a total
	Days      []calendar.Day
	Files     []int // for each day, the index of its file; a composite serves several
	Cells     []int // of the sites
	Box       *Box
	Thumbnail int        // cells along the tile in a map
	Map       *grids.Map `json:",omitempty"` // if set, the tile is its block
	Regions   *Regions   `json:",omitempty"`
}

// Grid is the cells to reduce.
func (t TilePeriod) Grid() grids.Grid { return grids.Grid{Tile: t.Tile, Size: t.Size, Map: t.Map} }

// A Reduced variable is what the tables and maps need of one tile and period.
type Reduced struct {
	Name, Units string
	TotalUnits  string
	Categorical bool        // then it has only AtSites
	AtSites     [][]float64 // by day and site; empty for a day without the variable
	Daily       []Sum       // over the area
	Mean, Total Sum         // over the area, of each cell's mean and total over the days
	Thumbnail   []float32   // of the mean
	Regions     []InRegion  // those that reach the tile
}

// Written lists what a tile's file holds of the variables.
func Written(variables []Reduced) (names []string) {
	for _, v := range variables {
		if !v.Categorical {
			names = append(names, v.Name+"_mean", v.Name+"_total", v.Name+"_days")
		}
	}
	return names
}

type accumulator struct {
	Reduced
	totals, days []float64
}

// Run reads the files in turn, and writes the outputs that [tilefile.Paths] lists without formats.
// It tells reading each file's path before it touches the file, and "" afterwards.
func (t TilePeriod) Run(files, outputs []string, polygons *region.Cache, reading func(path string)) (reduced []Reduced, err error) {
	r := reduction{TilePeriod: t, grid: t.Grid(), values: make([]float64, t.Grid().Cells())}
	var regions []region.Region
	if t.Regions != nil {
		if regions, err = polygons.Read(files[len(files)-1], t.Regions.Property); err != nil {
			return nil, err
		}
	}
	if r.area, err = t.area(r.grid, regions); err != nil {
		return nil, err
	}
	for day, file := range t.Files {
		reading(files[file])
		if err := r.addDay(day, files[file]); err != nil {
			return nil, err
		}
	}
	reading("")
	tile := tilefile.Tile{Grid: r.grid, Day: t.Days[0], Attributes: array.Attributes{
		array.Text("time_coverage_start", t.Days[0].String()), array.Text("time_coverage_end", t.Days[len(t.Days)-1].String()),
	}}
	for _, a := range r.variables {
		if !a.Categorical {
			tile.Variables = append(tile.Variables, r.finish(a)...)
		}
		reduced = append(reduced, a.Reduced)
	}
	if len(tile.Variables) == 0 {
		return reduced, nil
	}
	_, err = tile.Write(outputs, nil)
	return reduced, err
}

type reduction struct {
	TilePeriod
	grid      grids.Grid
	area      area
	values    []float64 // of the layer in hand
	variables []*accumulator
}

func (r *reduction) addDay(day int, path string) error {
	file, err := granule.OpenTile(path, r.grid)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, name := range file.TileImages() {
		field, units, err := file.ReadWhole(name)
		if err != nil {
			return err
		}
		for i, layer := range field.Layers {
			selected := name
			if len(field.Layers) > 1 {
				selected = fmt.Sprintf("%s[%d]", name, i)
			}
			r.addLayer(r.accumulator(granule.Selector(selected).OutputName(), units, field), day, layer)
		}
	}
	return nil
}

func (r *reduction) accumulator(name, units string, field *granule.Field) *accumulator {
	if i := slices.IndexFunc(r.variables, func(a *accumulator) bool { return a.Name == name }); i >= 0 {
		return r.variables[i]
	}
	a := &accumulator{Reduced: Reduced{Name: name, Units: units, TotalUnits: totalUnits(units, field.Summed()), Categorical: field.Categorical(), AtSites: make([][]float64, len(r.Days))}}
	if !a.Categorical {
		a.Daily, a.totals, a.days = make([]Sum, len(r.Days)), make([]float64, len(r.values)), make([]float64, len(r.values))
		for k, shares := range r.area.shares {
			if len(shares) > 0 {
				a.Regions = append(a.Regions, InRegion{Region: k, Daily: make([]Sum, len(r.Days))})
			}
		}
	}
	r.variables = append(r.variables, a)
	return a
}

func (r *reduction) addLayer(a *accumulator, day int, layer sinusoidal.Values) {
	cells := make([]int32, len(r.Cells))
	for i, cell := range r.Cells {
		cells[i] = int32(cell)
	}
	a.AtSites[day] = make([]float64, len(cells))
	if layer(cells, a.AtSites[day]); a.Categorical {
		return
	}
	for first, values := range granule.InOrder(layer, len(r.values)) {
		copy(r.values[first:], values)
		for i, v := range values {
			if !math.IsNaN(v) {
				a.totals[first+i] += v
				a.days[first+i]++
			}
		}
	}
	a.Daily[day] = r.area.sum(r.values)
	for _, in := range a.Regions {
		in.Daily[day] = sumOver(r.area.shares[in.Region], r.values)
	}
}

// finish gives each cell's mean, its number of days with a value and, if that is all of them, its total.
func (r *reduction) finish(a *accumulator) []tilefile.Variable {
	means := make([]float64, len(a.totals))
	for i, days := range a.days {
		means[i] = a.totals[i] / days
		if int(days) < r.Length {
			a.totals[i] = math.NaN()
		}
	}
	a.Mean, a.Total = r.area.sum(means), r.area.sum(a.totals)
	for i, in := range a.Regions {
		a.Regions[i].Mean, a.Regions[i].Total = sumOver(r.area.shares[in.Region], means), sumOver(r.area.shares[in.Region], a.totals)
	}
	shown := r.values
	for i, weight := range r.area.weights {
		if shown[i] = means[i]; weight == 0 {
			shown[i] = math.NaN()
		}
	}
	if r.Map == nil {
		a.Thumbnail = tilefile.Thumbnail(shown, r.Thumbnail)
	} else {
		for _, cell := range tilefile.LookCells(r.grid) {
			a.Thumbnail = append(a.Thumbnail, float32(shown[cell]))
		}
	}
	variable := func(statistic, units string, values []float64) tilefile.Variable {
		v := tilefile.Variable{Name: a.Name + "_" + statistic, Layers: [][]float64{values}, Encoding: tilefile.Encoding{Kind: array.Float32}}
		if units != "" {
			v.Attributes = array.Attributes{array.Text("units", units)}
		}
		return v
	}
	return []tilefile.Variable{variable("mean", a.Units, means), variable("total", a.TotalUnits, a.totals), variable("days", "1", a.days)}
}
