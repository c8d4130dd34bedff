package granule_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Two scans of true 1 km positions are thinned to 5 km, stored as MOD05 stores them, and read back.
func TestInterpolatedGeolocationIsNearTheTruth(t *testing.T) {
	const rows, cols = 20, 1354
	real := must(netcdf.Open(testkit.Data(t, "earth/swath/modis_test_data.h5")))
	defer real.Close()
	coarse, fine := []string{"along_5km", "across_5km"}, []string{"along_1km", "across_1km"}
	sets := []array.Data{{
		Variable: array.Variable{Name: "field", Kind: array.Int8, Dims: []array.Dim{{Name: fine[0], Size: rows}, {Name: fine[1], Size: cols}}},
		Values:   array.New(array.Int8, rows*cols),
	}}
	truth := map[string][]float64{}
	for name, stored := range map[string]string{"Latitude": "lat_1km", "Longitude": "lon_1km"} {
		truth[name] = must(real.Read(real.Variable(stored), []int{0, 0}, []int{rows, cols})).Floats()
		var ties []float64
		for row := 2; row < rows; row += 5 {
			for col := 2; col < 1350; col += 5 {
				ties = append(ties, truth[name][row*cols+col])
			}
		}
		dims := []array.Dim{{Name: coarse[0], Size: 4}, {Name: coarse[1], Size: 270}}
		sets = append(sets, array.Data{Variable: array.Variable{Name: name, Kind: array.Float32, Dims: dims}, Values: array.From(array.Float32, ties...)})
	}
	path := filepath.Join(t.TempDir(), "MOD05_L2.A2019336.0005.061.2019336211849.hdf")
	err := hdfeos.Write(path, hdfeos.Structure{Swaths: []hdfeos.Swath{{
		Name: "mod05", GeoFields: []hdfeos.Field{{Name: "Latitude", Dims: coarse}, {Name: "Longitude", Dims: coarse}}, Fields: []hdfeos.Field{{Name: "field", Dims: fine}},
		Maps: []hdfeos.DimensionMap{{Geo: coarse[0], Data: fine[0], Offset: 2, Increment: 5}, {Geo: coarse[1], Data: fine[1], Offset: 2, Increment: 5}},
	}}}, nil, sets)
	file := must(granule.Open(must(path, err)))
	defer file.Close()
	swath := must(must(file.Image("field")).Source()).(*sinusoidal.Swath)
	var misses []float64
	for i, trueLat := range truth["Latitude"] {
		lat, lon := swath.Position(i/cols, i%cols)
		degrees := math.Hypot(lat-trueLat, (lon-truth["Longitude"][i])*math.Cos(lat*math.Pi/180))
		misses = append(misses, degrees*math.Pi/180*sinusoidal.EarthRadius)
	}
	slices.Sort(misses)
	worst := misses[len(misses)*99/100]
	if t.Logf("median %.1f m, 99th percentile %.1f m, most %.0f m", misses[len(misses)/2], worst, misses[len(misses)-1]); !(worst < 100) || math.IsNaN(misses[0]) {
		t.Error("the limit is 100 m")
	}
}
