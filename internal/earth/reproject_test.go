package earth_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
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

var nan = math.NaN()

func reproject(t *testing.T, args ...string) (dir string, result testkit.Result) {
	dir = t.TempDir()
	return dir, testkit.Run(t, 0, append([]string{"reproject", "-o", dir}, args...)...)
}

func TestReferenceCellsAndTotals(t *testing.T) {
	cells, checked := testkit.Reference(t, "earth/reference_nearest.csv"), 0
	for _, c := range testkit.Reference(t, "earth/reference_totals.csv") {
		tile := sinusoidal.Tile{H: int(c.Number("h")), V: int(c.Number("v"))}.String()
		dir, result := reproject(t, testkit.Data(t, "earth/"+c["file"]), "--var", c["variable"], "--tiles", tile, "--size", c["size"], "--radius", c["radius_m"])
		result.Expect(t, 0)
		got := values(only(t, dir, "*/*", tile+".nc"), c["variable"])
		for _, cell := range cells {
			if cell["file"] != c["file"] || cell["h"] != c["h"] || cell["v"] != c["v"] || cell["size"] != c["size"] {
				continue
			}
			v := got[int(cell.Number("row")*c.Number("size")+cell.Number("col"))]
			if checked++; cell["status"] == "value" && !(math.Abs(v-cell.Number("value")) < 2e-6) || cell["status"] != "value" && !math.IsNaN(v) {
				t.Errorf("got %v for %v", v, cell)
			}
		}
		sum, count := 0.0, 0.0
		for _, v := range slices.DeleteFunc(got, math.IsNaN) {
			sum, count = sum+v, count+1
		}
		off := max(math.Abs(count/c.Number("cells_with_value")-1), math.Abs(sum/count/c.Number("mean_value")-1))
		if t.Logf("%s %s: totals within %.1e", c["file"], tile, off); !(off < 1e-3) {
			t.Errorf("%v cells with the mean %v, for %v", count, sum/count, c)
		}
	}
	if checked != 972 {
		t.Errorf("checked %d cells", checked)
	}
}

// The oracle unpacks each file itself, by a rule that is spelt out here, and searches it with SciPy.
func TestEveryRealFileHasTheRightValues(t *testing.T) {
	var cases []map[string]string
	for _, c := range [][5]string{
		{"swath/MOD04_L2.A2016001.0010*", "Optical_Depth_Land_And_Ocean", "h28v03", "swath", "stored / 1000"},
		{"swath/MOD04_L2.A2016001.0015*", "Effective_Optical_Depth_Best_Ocean", "h28v04", "swath", "stored / 1000"},
		{"swath/MOD04_L2.A2016001.0150*", "Optical_Depth_Land_And_Ocean", "h27v04", "swath", "stored / 1000"},
		{"swath/MOD04_L2.A2016001.0155*", "Effective_Optical_Depth_Average_Ocean", "h28v05", "swath", "stored / 1000"},
		{"swath/MOD05_L2.A2019336.0000*", "Water_Vapor_Infrared", "h15v03", "swath", "stored / 1000"},
		{"swath/MOD05_L2.A2019336.0005*", "Water_Vapor_Infrared", "h16v01", "swath", "stored / 1000"},
		{"swath/SS_MODIS*", "sea_surface_temperature", "h13v13", "swath", "stored"},
		{"swath/SS_VIIRS*", "sea_surface_temperature", "", "swath", "stored"},
		{"tile/MCD12Q1*", "LC_Type1", "h00v08", "tile", "stored"},
		{"tile/MCD15A2H.A2016201*", "Lai_500m", "h18v05", "tile", "stored / 10"},
		{"tile/MCD15A2H.A2016209*", "Fpar_500m", "h18v05", "tile", "stored / 100"},
		{"tile/MCD43A3*", "Albedo_BSA_shortwave", "h15v07", "tile", "stored / 1000"},
		{"tile/MOD11B2*", "Emis_31", "h14v04", "tile", "stored * 0.002 + 0.49"},
		{"tile/MOD11B2*", "QC_Day", "h14v04", "tile", "raw"},
		{"tile/MOD13A2*", "1 km 16 days NDVI", "h18v04", "tile", "stored / 10000"},
		{"grid/era5*", "t2m", "h10v05", "grid", "stored"},
		{"grid/NCEP*", "TREFHT", "h17v04,h18v04", "grid", "stored"},
	} {
		source := only(t, testkit.Data(t, "earth/"+c[0]))
		args := []string{source, "--var", c[1], "--size", "160", "--radius", "8000"}
		if c[2] != "" {
			args = append(args, "--tiles", c[2])
		}
		dir, result := reproject(t, args...)
		result.Expect(t, 0)
		cases = append(cases, map[string]string{"source": source, "name": c[1], "out": dir, "kind": c[3], "rule": c[4]})
	}
	t.Log(testkit.Python(t, read("testdata/oracle.py"), string(must(json.Marshal(cases)))))
}

func TestGDALAndXarrayPutATileInItsPlace(t *testing.T) {
	if _, err := exec.LookPath("gdallocationinfo"); err != nil {
		t.Skip("needs GDAL")
	}
	// A variable that is its own latitude or longitude says where a reader has looked.
	var lats, lons, north, east []float64
	for i := range 41 {
		lats, lons = append(lats, 50-float64(i)), append(lons, 230+float64(i))
	}
	for _, lat := range lats {
		for _, lon := range lons {
			north, east = append(north, lat), append(east, lon-360)
		}
	}
	dims, source := []array.Dim{{Name: "lat", Size: 41}, {Name: "lon", Size: 41}}, filepath.Join(t.TempDir(), "where_2020-02-29.nc")
	if err := netcdf.Write(source, nil, []array.Data{
		variable("lat", array.Float64, dims[:1], lats), variable("lon", array.Float64, dims[1:], lons),
		variable("north", array.Float32, dims, north), variable("east", array.Float32, dims, east),
	}); err != nil {
		t.Fatal(err)
	}
	dir, result := reproject(t, source, "--var", "north,east", "--tiles", "h09v05", "--size", "400", "--method", "bilinear", "--format", "geotiff,npy")
	result.Expect(t, 0)
	stem := filepath.Join(dir, "where/2020-02-29/h09v05")
	for name, want := range map[string]float64{"north": 35.2, "east": -104.3} {
		for _, file := range []string{"NETCDF:" + stem + ".nc:" + name, stem + "." + name + ".tif"} {
			out := testkit.Finish(t, exec.Command("gdallocationinfo", "-valonly", "-wgs84", file, "-104.3", "35.2")).Expect(t, 0).Stdout
			if got := (testkit.Row{"": strings.TrimSpace(out)}).Number(""); !(math.Abs(got-want) < 0.04) {
				t.Errorf("GDAL finds %q in %s", out, file)
			}
		}
	}
	testkit.Python(t, `
import sys, numpy, pyproj, xarray
tile = xarray.open_dataset(sys.argv[1] + ".nc")
lon, lat = pyproj.Proj(pyproj.CRS.from_cf(tile.crs.attrs))(*numpy.meshgrid(tile.x, tile.y), inverse=True)
assert tile.north.dims == ("y", "x") and str(tile.time.values)[:10] == "2020-02-29"
assert abs(tile.north.values - lat).max() < 1e-4 and abs(tile.east.values - lon).max() < 1e-4 and lat[0, 0] > lat[-1, 0]
assert (numpy.load(sys.argv[1] + ".east.npy") == tile.east.values).all()`, stem)
}

// writeSwath makes a MOD07 granule of one row of pixels that lie east of the centres of the top row
// of h18v08 at size 4, by a distance in degrees. A stored value of -1 is a gap.
func writeSwath(t *testing.T, dir, slot string, shift float64, stored []float64, quality float64) string {
	row := sinusoidal.Grid{Tile: sinusoidal.Tile{H: 18, V: 8}, Size: 4}.Row(0)
	dims, names := []array.Dim{{Name: "along", Size: 1}, {Name: "across", Size: 4}}, []string{"along", "across"}
	swath := hdfeos.Swath{
		Name: "s", GeoFields: []hdfeos.Field{{Name: "Latitude", Dims: names}, {Name: "Longitude", Dims: names}},
		Fields: []hdfeos.Field{{Name: "T", Dims: names}, {Name: "QA", Dims: names}},
	}
	path := filepath.Join(dir, "MOD07_L2.A2016001."+slot+".061.2017001000000.hdf")
	if err := hdfeos.Write(path, hdfeos.Structure{Swaths: []hdfeos.Swath{swath}}, nil, []array.Data{
		variable("Latitude", array.Float32, dims, slices.Repeat([]float64{row.Lat}, 4)),
		variable("Longitude", array.Float32, dims, []float64{row.Lon(0) + shift, row.Lon(1) + shift, row.Lon(2) + shift, row.Lon(3) + shift}),
		variable("T", array.Int16, dims, stored, array.Numbers("scale_factor", array.Float64, 0.5), array.Numbers("add_offset", array.Float64, -100), array.Numbers("_FillValue", array.Int16, -1)),
		variable("QA", array.Int8, dims, slices.Repeat([]float64{quality}, 4), array.Numbers("valid_range", array.Int8, 0, -1)),
	}); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOverlapsUnpackingAndFilters(t *testing.T) {
	in := t.TempDir()
	writeSwath(t, in, "0100", 0.1, []float64{10, 10, -1, -1}, -2)
	writeSwath(t, in, "0200", 0.05, []float64{20, -1, 20, -1}, 1)
	older := writeSwath(t, t.TempDir(), "0200", 0, []float64{90, 90, 90, 90}, 0)
	write(t, filepath.Join(in, "MOD07_L2.A2016001.0200.061.2016001000000.hdf"), read(older))
	for options, want := range map[string]string{
		"--overlap=nearest":      "[60 55 60 NaN] [1 254 1 1]",
		"--overlap=mean":         "[57.5 55 60 NaN] [254 254 1 1]",
		"--unpack=cf":            "[-90 -95 -90 NaN] [1 254 1 1]",
		"--keep=QA bits 6-7 = 3": "[55 55 NaN NaN] [254 254 254 254]",
		"--keep=T > 57":          "[60 NaN 60 NaN] [1 NaN 1 NaN]",
		"--unpack=none":          "[20 10 20 NaN] [1 254 1 1]",
		"--radius=8000":          "[60 NaN 60 NaN] [1 1 1 1]",
	} {
		dir, result := reproject(t, in, "--var", "QA,T", "--size", "4", "--radius", "20000", options)
		result.Expect(t, 0, "newer production")
		tile := only(t, dir, "MOD07_L2/2016-01-01/*.nc")
		if got := fmt.Sprint(values(tile, "T")[:4], values(tile, "QA")[:4]); got != want {
			t.Errorf("%s gives %s, not %s", options, got, want)
		}
	}
}

func TestBadFilesFailOnlyThemselves(t *testing.T) {
	in := t.TempDir()
	good := writeSwath(t, in, "0100", 0, []float64{1, 2, 3, 4}, 0)
	bad := map[string][2]string{
		"0200": {read(good)[:len(read(good))/2], "truncated"},
		"0300": {"<!DOCTYPE html><title>Log in</title>", "HTML"},
		"0400": {"", "empty"},
		// A version record of 1024 bytes overruns a buffer in the HDF4 library.
		"0500": {read(good)[:18] + "\x00\x00\x04\x00" + read(good)[22:], "crashed"},
	}
	for slot, file := range bad {
		write(t, strings.Replace(good, ".0100.", "."+slot+".", 1), file[0])
	}
	dir := t.TempDir()
	result := testkit.Run(t, 2, "reproject", in, "--var", "T", "--size", "4", "--radius", "1000", "-o", dir).Expect(t, 3)
	for slot, file := range bad {
		if !slices.ContainsFunc(strings.Split(result.Stderr, "\n"), func(line string) bool { return strings.Contains(line, "."+slot+".") && strings.Contains(line, file[1]) }) {
			t.Errorf("granule %s is not called %s in:\n%s", slot, file[1], result.Stderr)
		}
	}
	if got := fmt.Sprint(values(only(t, dir, "*/*/*.nc"), "T")[:4]); got != "[50.5 51 51.5 52]" {
		t.Errorf("the good granule gives %s", got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	good := writeSwath(t, t.TempDir(), "0100", 0, []float64{1, 2, 3, 4}, 0)
	for option, phrase := range map[string]string{
		"--var=Tair": "no variable Tair; it has Latitude, Longitude, T, QA", "--var=T": "two variables", "--tiles=h36v01": "h36v01", "--size=0": "--size",
		"--method=cubic": "nearest, mean, mode, bilinear", "--keep=QA bit 9 = 1": "no bit 9", "absent.hdf": "absent.hdf: no such file",
	} {
		_, result := reproject(t, good, "--var", "T", option)
		result.Expect(t, 2, phrase)
	}
	dir := filepath.Join(t.TempDir(), "out")
	if plan := testkit.Run(t, 0, "reproject", good, "--var", "T", "--radius", "1000", "--dry-run", "-o", dir).Expect(t, 0).Stdout; !strings.Contains(plan, "scale * (stored - offset)") {
		t.Errorf("the plan is %q", plan)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a dry run made the folder")
	}
}

func TestStoredTiles(t *testing.T) {
	fixture := filepath.Join(testkit.Root(), "testdata/formats/earth-tile-v1.nc")
	dir, result := reproject(t, fixture, "--var", "ndvi", "--size", "1", "--method", "mean")
	result.Expect(t, 0)
	cells, sum := slices.DeleteFunc(values(fixture, "ndvi"), math.IsNaN), 0.0
	for _, v := range cells {
		sum += v
	}
	if got := values(only(t, dir, "*/2016-06-25/h18v04.nc"), "ndvi")[0]; !(math.Abs(got-sum/float64(len(cells))) < 1e-6) {
		t.Errorf("the mean is %v", got)
	}
	newer := filepath.Join(t.TempDir(), "newer.nc")
	if err := netcdf.Write(newer, array.Attributes{array.Numbers("terasweep_tile_version", array.Int32, 2)}, nil); err != nil {
		t.Fatal(err)
	}
	_, result = reproject(t, newer, "--var", "ndvi")
	result.Expect(t, 2, "use a newer release")
}
