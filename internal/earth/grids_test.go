package earth_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

var plane = []array.Dim{{Name: "lat", Size: 2}, {Name: "lon", Size: 2}}

func texts(pairs ...string) (list array.Attributes) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, array.Text(pair[0], pair[1]))
	}
	return list
}

// hours is a time axis, counted from 2016-07-01.
func hours(values []float64, attributes ...string) array.Data {
	return variable("time", array.Float64, []array.Dim{{Name: "time", Size: len(values)}}, values, texts(append(attributes, "units", "hours since 2016-07-01")...)...)
}

func bounds(values ...float64) array.Data {
	return variable("edges", array.Float64, []array.Dim{{Name: "time", Size: len(values) / 2}, {Name: "two", Size: 2}}, values)
}

// series is a variable that is the same everywhere, with a value for each time.
func series(name string, steps []float64, attributes ...string) array.Data {
	var all []float64
	for _, v := range steps {
		all = append(all, v, v, v, v)
	}
	return variable(name, array.Float32, append([]array.Dim{{Name: "time", Size: len(steps)}}, plane...), all, texts(attributes...)...)
}

// over gives f of the hours from first to last.
func over(first, last, step int, f func(hour int) float64) (values []float64) {
	for hour := first; hour <= last; hour += step {
		values = append(values, f(hour))
	}
	return values
}

func stamps(first, last, step int) array.Data {
	return hours(over(first, last, step, func(hour int) float64 { return float64(hour) }))
}

// writeGrid covers h18v04, and adds latitudes and longitudes unless the data start with them.
func writeGrid(t *testing.T, path string, global array.Attributes, data ...array.Data) {
	t.Helper()
	if data[0].Name != "lat" {
		data = append(data, variable("lat", array.Float32, plane[:1], []float64{40, 50}), variable("lon", array.Float32, plane[1:], []float64{0, 15}))
	}
	if err := netcdf.Write(path, global, data); err != nil {
		t.Fatal(err)
	}
}

// writeTile makes an HDF-EOS grid of h18v04, of one cell.
func writeTile(t *testing.T, path string, global array.Attributes, name string, kind array.Kind, layers []float64, attributes ...array.Attribute) {
	t.Helper()
	names, dims := []string{"YDim", "XDim"}, []array.Dim{{Name: "YDim:g", Size: 1}, {Name: "XDim:g", Size: 1}}
	if len(layers) > 1 {
		third := "Band"
		if global.Text("Dates") != "" {
			third = "Number of Days"
		}
		names, dims = slices.Insert(names, 0, third), slices.Insert(dims, 0, array.Dim{Name: third + ":g", Size: len(layers)})
	}
	grid := hdfeos.Grid{
		Name: "g", Cols: 1, Rows: 1, UpperLeft: [2]float64{0, 5 * sinusoidal.TileWidth}, LowerRight: [2]float64{sinusoidal.TileWidth, 4 * sinusoidal.TileWidth},
		Projection: hdfeos.Sinusoidal, Parameters: append([]float64{sinusoidal.EarthRadius}, make([]float64, 12)...), Fields: []hdfeos.Field{{Name: name, Dims: names}},
	}
	if err := hdfeos.Write(path, hdfeos.Structure{Grids: []hdfeos.Grid{grid}}, global, []array.Data{variable(name, kind, dims, layers, attributes...)}); err != nil {
		t.Fatal(err)
	}
}

// byDay reprojects a folder to one cell, and spells out each day's value without the year.
func byDay(t *testing.T, in, name string, options ...string) string {
	t.Helper()
	dir, result := reproject(t, append([]string{in, "--var", name, "--size", "1", "--tiles", "h18v04"}, options...)...)
	result.Expect(t, 0)
	var days []string
	for _, path := range must(filepath.Glob(dir + "/*/*/h18v04.nc")) {
		day := strings.TrimPrefix(filepath.Base(filepath.Dir(path)), "2016-")
		days = append(days, fmt.Sprintf("%s=%.5g", day, values(path, strings.NewReplacer("[", "_", "]", "").Replace(name))))
	}
	return strings.NewReplacer("[", "", "]", "").Replace(strings.Join(days, " "))
}

// runJob runs a job on one cell, with a site at its centre, 45 N.
func runJob(t *testing.T, in, first, last, rest string) (dir string) {
	t.Helper()
	write(t, filepath.Join(in, "sites.csv"), "site,lat,lon\na,45,7\n")
	job := write(t, filepath.Join(in, "job.toml"), fmt.Sprintf("first =\u00a0%s\nlast = %s\nsize = 1\narea.sites = 'sites.csv'\nsummarise.every = 'all'\n%s", first, last, rest))
	dir = t.TempDir()
	testkit.Run(t, 0, "earth", job, "-o", dir).Expect(t, 0)
	return dir
}

func atSite(dir, name string) (list []string) {
	for _, row := range rows(filepath.Join(dir, "summary/sites.csv")) {
		if row["variable"] == name {
			list = append(list, row["value"])
		}
	}
	return list
}

func near(text string, want, within float64) bool {
	return math.Abs(testkit.Row{"": text}.Number("")-want) < within
}
