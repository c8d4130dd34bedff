package earth_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

func tool(t *testing.T, args ...string) string {
	t.Helper()
	return testkit.Finish(t, exec.Command(args[0], args[1:]...)).Expect(t, 0).Stdout
}

// byGDAL gives the first band that a GDAL tool would write.
func byGDAL(t *testing.T, args ...string) []float64 {
	t.Helper()
	path := filepath.Join(t.TempDir(), "band")
	tool(t, append(args, "-q", "-ot", "Float32", "-of", "ENVI", path)...)
	return array.Array{Kind: array.Float32, Bytes: must(os.ReadFile(path))}.Floats()
}

// A grid is a CRS, a resolution and bounds.
type grid [3]string

func (g grid) flags() []string {
	return []string{"--crs", g[0], "--resolution", g[1], "--bounds", g[2]}
}

// reproject returns the map's netCDF file.
func (g grid) reproject(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	out := t.TempDir()
	testkit.Run(t, ranks, append(append([]string{"reproject", "-o", out}, g.flags()...), args...)...).Expect(t, 0)
	return only(t, out, "*", "*", "map.nc")
}

func (g grid) gdalwarp(t *testing.T, args ...string) []float64 {
	t.Helper()
	line := append([]string{"gdalwarp", "-et", "0", "-dstnodata", "nan", "-t_srs", g[0], "-tr", g[1], g[1], "-te"}, strings.Split(g[2], ",")...)
	return byGDAL(t, append(line, args...)...)
}

// expectEqual wants 99.9% of the cells that either has, and at least a thousand of those.
func expectEqual(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	either, equal := 0, 0
	for i := 0; i < len(want) && len(got) == len(want); i++ {
		if !math.IsNaN(got[i]) || !math.IsNaN(want[i]) {
			either++
		}
		if math.Abs(got[i]-want[i]) <= tolerance {
			equal++
		}
	}
	t.Logf("%d of %d cells are equal", equal, either)
	if either < 1000 || float64(equal) < 0.999*float64(either) {
		t.Error("too few")
	}
}

// numbered makes a GeoTIFF whose pixels hold their numbers.
func numbered(t *testing.T, cols, rows int, options ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize 1\n", cols, rows)
	for i := range cols * rows {
		fmt.Fprint(&text, i, " ")
	}
	path := filepath.Join(t.TempDir(), "numbers.tif")
	tool(t, append([]string{"gdal_translate", "-q", write(t, path+".asc", text.String()), path}, options...)...)
	return path
}

func TestGridsMatchGDAL(t *testing.T) {
	const modis = "+proj=sinu +R=6371007.181"
	words := strings.Fields
	for name, c := range map[string]struct {
		crs, options string
		grid         grid
		method       string
	}{
		"MODIS to degrees":        {modis, "-a_ullr 0 5559752.6 1111950.5 4447802.1", grid{"EPSG:4326", "0.04", "-1,39,17,51"}, "nearest"},
		"MODIS to UTM":            {modis, "-a_ullr 0 5559752.6 1111950.5 4447802.1 -co TILED=YES -co COMPRESS=LZW", grid{"EPSG:32632", "4000", "-200000,4400000,1000000,5600000"}, "nearest"},
		"the globe to a pole":     {"EPSG:4326", "-a_ullr -180 90 180 -90 -mo AREA_OR_POINT=Point", grid{"EPSG:3413", "25000", "-3850000,-5350000,3750000,5850000"}, "nearest"},
		"a pole to degrees":       {"+proj=stere +lat_0=-90 +lat_ts=-71 +lon_0=30 +ellps=WGS84", "-a_ullr -2000000 2000000 2000000 -2000000", grid{"EPSG:4326", "0.3", "-180,-90,180,-60"}, "nearest"},
		"centred on the equator":  {"EPSG:4326", "-a_ullr -170 85 170 -85", grid{"EPSG:3857", "200000", "-15000000,-19000000,15000000,19000000"}, "nearest"},
		"across 180 from UTM":     {"EPSG:32760", "-a_ullr 600000 8300000 1100000 7800000", grid{"EPSG:4326", "0.02", "177,-21,184,-15"}, "nearest"},
		"across 180 to UTM":       {"EPSG:4326", "-a_ullr -180 90 180 -90", grid{"EPSG:32601", "5000", "-200000,6000000,1000000,7500000"}, "nearest"},
		"another datum":           {"+proj=aea +lat_0=50 +lon_0=-2 +lat_1=50 +lat_2=58 +x_0=1000 +datum=WGS84 +units=ft", "-a_ullr 0 900000 100000 800000", grid{"EPSG:27700", "100", "395000,245000,435000,285000"}, "nearest"},
		"bilinear, in two blocks": {"EPSG:4326", "-a_ullr 0 50 20 40", grid{"EPSG:3035", "200", "4000000,2500000,4540000,2504000"}, "bilinear"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := numbered(t, 200, 150, append(words(c.options), "-a_srs", c.crs)...)
			path := c.grid.reproject(t, 0, source, "--var", "band_1", "--method", c.method)
			expectEqual(t, values(path, "band_1"), c.grid.gdalwarp(t, "-r", c.method, source), 0.02)
		})
	}
}

// The file is sparse but for a patch, on which four of its pieces meet.
func TestAGeoTIFFTooLargeToReadWhole(t *testing.T) {
	t.Parallel()
	patch := numbered(t, 200, 150, "-a_srs", "EPSG:4326", "-a_ullr", "4", "46", "4.2", "45.85")
	large := filepath.Join(t.TempDir(), "large.tif")
	tool(t, append(strings.Fields("gdal_create -outsize 20000 10000 -ot Int16 -a_nodata -1 -a_srs EPSG:4326 -a_ullr 0 50 20 40 -co SPARSE_OK=YES -co TILED=YES"), large)...)
	tool(t, "gdalwarp", "-q", patch, large)
	g := grid{"EPSG:32631", "100", "570000,5070000,600000,5100000"}
	expectEqual(t, values(g.reproject(t, 0, large, "--var", "Band1"), "Band1"), g.gdalwarp(t, patch), 0)
}

func TestMODISTilesMatchGDAL(t *testing.T) {
	for _, c := range []struct {
		file, set, name string
		grid            grid
	}{
		{"MOD13A2*", "MODIS_Grid_16DAY_1km_VI:1 km 16 days NDVI", "1_km_16_days_NDVI", grid{"EPSG:32632", "700", "300000,5100000,700000,5500000"}},
		{"MOD11B2*", "MODIS_Grid_8Day_6km_LST:LST_Day_6km", "LST_Day_6km", grid{"EPSG:3413", "5000", "-2000000,-5800000,600000,-4200000"}},
		{"MOD11B2*", "MODIS_Grid_8Day_6km_LST:LST_Day_6km", "LST_Day_6km", grid{"EPSG:4326", "0.05", "-63,40,-39,50"}},
	} {
		t.Run(c.grid[0], func(t *testing.T) {
			t.Parallel()
			source := only(t, testkit.Data(t, "earth/tile"), c.file)
			path := c.grid.reproject(t, 0, source, "--var", c.name, "--unpack", "none")
			expectEqual(t, values(path, c.name), c.grid.gdalwarp(t, `HDF4_EOS:EOS_GRID:"`+source+`":`+c.set), 0)
		})
	}
}

func TestSwathsMatchPyresample(t *testing.T) {
	t.Parallel()
	const name = "Sensor_Zenith"
	var args []string
	for _, c := range []struct {
		file, radius string
		grid         grid
	}{
		{"MOD04_L2.A2016001.0155*", "20000", grid{"EPSG:4326", "0.1", "115,20,155,50"}},
		{"MOD04_L2.A2016001.0155*", "20000", grid{"EPSG:32653", "8000", "-900000,2600000,1900000,5400000"}},
		{"MOD04_L2.A2016001.0010*", "20000", grid{"EPSG:4326", "0.1", "150,40,200,65"}},
		{"MOD05_L2.A2019336.0005*", "9000", grid{"EPSG:3413", "12500", "-2500000,-2500000,2500000,2500000"}},
	} {
		source := only(t, testkit.Data(t, "earth/swath"), c.file)
		args = append(args, source, name, c.radius, c.grid.reproject(t, 0, source, "--var", name, "--radius", c.radius, "--unpack", "none"))
	}
	shares := strings.Split(strings.TrimSpace(testkit.Python(t, read("testdata/swath_map.py"), args...)), "\n")
	for i := range len(args) / 4 {
		var share, cells float64
		if _, err := fmt.Sscan(shares[i], &share, &cells); err != nil || share < 0.999 || cells < 5000 {
			t.Errorf("map %d: %s", i, shares[i])
		}
	}
	t.Log(shares)
}

func TestGDALPlacesTheOutputs(t *testing.T) {
	source := numbered(t, 200, 150, "-a_srs", "EPSG:4326", "-a_ullr", "0", "50", "20", "40")
	for _, g := range []grid{
		{"EPSG:4326", "0.005", "1,44,12,44.2"},
		{"EPSG:32632", "2000", "200000,4800000,700000,5200000"},
		{"+proj=laea +lat_0=45 +lon_0=8 +ellps=GRS80 +units=km", "4", "-400,-400,400,400"},
	} {
		t.Run(g[0], func(t *testing.T) {
			t.Parallel()
			path := g.reproject(t, 0, source, "--var", "Band1", "--format", "geotiff")
			tiff := strings.TrimSuffix(path, "nc") + "Band1.tif"
			if info := tool(t, "gdalinfo", tiff); !strings.Contains(info, "LAYOUT=COG") || g[0] == "EPSG:4326" && !strings.Contains(info, "Overviews: 1100x20, 550x10, 275x5") {
				t.Error(info)
			}
			expectEqual(t, byGDAL(t, "gdal_translate", tiff), values(path, "Band1"), 0)
			for _, file := range []string{tiff, path} { // the pixel in row 89 and column 75
				if got := tool(t, "gdallocationinfo", "-valonly", "-wgs84", file, "7.55", "44.035"); got != "17875\n" {
					t.Errorf("%s has %s", file, got)
				}
				like := t.TempDir()
				testkit.Run(t, 0, "reproject", source, "--var", "Band1", "--like", file, "-o", like).Expect(t, 0)
				expectEqual(t, values(only(t, like, "*", "*", "map.nc"), "Band1"), values(path, "Band1"), 0)
			}
		})
	}
}

// Both grids are of equal areas, so a total is a plain sum. The cells straddle the two files.
// Equal Earth's equator ends at x = 17,243,959 m and its poles lie at y = 8,392,928 m, by pyproj. Web Mercator is a square of 20,037,508 m each way.
func TestAMapWithoutBoundsHoldsTheWholeGlobe(t *testing.T) {
	t.Parallel()
	for _, corners := range [][]string{{"-180", "90", "180", "-90"}, {"0", "90", "360", "-90"}, {"-1", "90", "359", "-90"}} {
		globe := numbered(t, 36, 18, append([]string{"-a_srs", "EPSG:4326", "-a_ullr"}, corners...)...)
		for crs, want := range map[string]string{"EPSG:8857": "-17300000,-8400000,17300000,8400000", "EPSG:3857": "-20100000,-20100000,20100000,20100000"} {
			testkit.Run(t, 0, "reproject", globe, "--var", "Band1", "--crs", crs, "--resolution", "100000", "-o", t.TempDir()).Expect(t, 0, "within "+want)
		}
	}
}

func TestMeansConserveTotals(t *testing.T) {
	t.Parallel()
	const crs, pixel = "+proj=sinu +R=6371007.181", 5000.0
	var files []string
	total, in := 0.0, t.TempDir()
	for half := range 2 {
		text := fmt.Sprintf("ncols 101\nnrows 200\nxllcorner %d\nyllcorner 4500000\ncellsize %g\n", 505000*half, pixel)
		for i := range 101 * 200 {
			col, row, v := 101*half+i%101, i/101, 0
			if min(col, row) > 30 && max(col, row) < 170 {
				v = (i*i%97 + 300*half) * (1 + row/100)
			}
			text += fmt.Sprint(v, " ")
			total += float64(v) * pixel * pixel
		}
		files = append(files, filepath.Join(in, fmt.Sprintf("rain_20160701_%d.tif", half)))
		tool(t, "gdal_translate", "-q", "-a_srs", crs, write(t, filepath.Join(in, "half.asc"), text), files[half])
	}
	for _, side := range []float64{3000, 70000} {
		g := grid{"+proj=laea +lat_0=45 +lon_0=7 +R=6371007.181", fmt.Sprint(side), "-840000,-840000,840000,840000"}
		sum := 0.0
		for _, v := range values(g.reproject(t, 0, append(files, "--var", "Band1", "--method", "mean")...), "Band1") {
			if !math.IsNaN(v) {
				sum += v * side * side
			}
		}
		if t.Logf("cells of %g m have %.6f of the total", side, sum/total); math.Abs(sum/total-1) > 0.001 {
			t.Fail()
		}
	}
}

// CDO's conservative weights are exact, but for a sphere. Neither grid has an edge in common with the source's, and both cross its cut.
func TestMeansOnGaussianAndEvenGridsMatchCDO(t *testing.T) {
	t.Parallel()
	in := t.TempDir()
	source := in + "/noise.nc"
	tool(t, "cdo", "-s", "-f", "nc", "-setrtomiss,0,0.2", "-random,global_0.5,1", source)
	for _, name := range []string{"n32", "r100x51"} {
		like, out := filepath.Join(in, name+".nc"), t.TempDir()
		tool(t, "cdo", "-s", "remapcon,"+name, source, like)
		args := []string{"reproject", source, "--var", "random", "--method", "mean", "--like", like, "-o", out}
		testkit.Run(t, 0, args...).Expect(t, 0)
		path := only(t, out, "*", "*", "map.nc")
		if lats := values(like, "lat"); lats[0] < 0 {
			tool(t, "ncpdq", "-O", "-a", "-lat", like, like)
		}
		expectEqual(t, values(path, "random"), values(like, "random"), 5e-4)
		if name == "n32" {
			if !slices.Equal(values(path, "y"), values(like, "lat")) {
				t.Error(values(path, "y"))
			}
			same := t.TempDir()
			testkit.Run(t, 0, "reproject", like, "--var", "random", "--method", "bilinear", "--like", path, "-o", same).Expect(t, 0)
			expectEqual(t, values(only(t, same, "*", "*", "map.nc"), "random"), values(like, "random"), 1e-6)
			testkit.Run(t, 0, append(args, "--format", "geotiff")...).Expect(t, 2, "latitudes are uneven")
		}
	}
}

func TestBadMapsAreRefused(t *testing.T) {
	t.Parallel()
	source := numbered(t, 4, 4, "-a_srs", "EPSG:4326", "-a_ullr", "0", "50", "20", "40")
	for want, g := range map[string]grid{
		"PROJ does not know":   {"EPSG:99999", "1", ""},
		`not know "foo"`:       {"foo", "1", ""},
		"neither a map":        {"EPSG:4978", "1", ""},
		"looks like metres":    {"EPSG:4326", "1000", ""},
		"look like metres":     {"EPSG:4326", "0.1", "200000,4800000,700000,5200000"},
		"look like degrees":    {"EPSG:32632", "1000", "6,44,9,47"},
		"longitude first":      {"EPSG:4326", "0.1", "30,120,40,130"},
		"give 170,-20,190,-10": {"EPSG:4326", "0.1", "170,-20,-170,-10"},
		"not below its max":    {"EPSG:4326", "0.1", "6,47,9,44"},
		"give x before y":      {"EPSG:32632", "1000", "4800000,200000,5200000,700000"},
		"a cell is 0.01 m":     {"EPSG:32632", "0.01", "200000,4800000,700000,5200000"},
		"no file reaches":      {"EPSG:4326", "0.1", "44,6,47,9"},
	} {
		testkit.Run(t, 0, append([]string{"reproject", source, "--var", "Band1", "-o", t.TempDir()}, g.flags()...)...).Expect(t, 2, want)
	}
	testkit.Run(t, 0, append([]string{"reproject", numbered(t, 4, 4, "-a_srs", "EPSG:4326", "-a_ullr", "1", "59", "2", "31"), "--var", "Band1", "-o", t.TempDir()},
		grid{"EPSG:4326", "1", "100,0,110,10"}.flags()...)...).Expect(t, 2, "latitudes 30 to 60")
	many := []string{"reproject", source, "-o", t.TempDir(), "--crs", "EPSG:4326", "--resolution", "0.001", "--bounds", "-180,-90,180,90"}
	for i := range 2000 { // 500 TB
		many = append(many, "--var", fmt.Sprint("v", i))
	}
	testkit.Run(t, 0, many...).Expect(t, 2, "free; its resolution is in degrees")
}

func TestAMapSurvivesKillsAndNodesThatShareNothing(t *testing.T) {
	source := numbered(t, 200, 150, "-a_srs", "EPSG:4326", "-a_ullr", "0", "50", "20", "40")
	g := grid{"EPSG:4326", "0.002", "0,44,20,44.1"}
	args := append([]string{"reproject", source, "--var", "Band1", "--format", "geotiff"}, g.flags()...)
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd { return testkit.Command(t, ranks, append(args, "-o", dir)...) },
		Outputs: []string{"catalogue.csv", "numbers"}, Rounds: 1, Seed: 3,
	}.Check(t)
	cluster := testkit.Nodes(t, 2)
	cluster.Run(1, append(args, "--scratch", cluster.Local, "-o", cluster.Local+"/out")...).Expect(t, 0)
	expectEqual(t, values(cluster.Disk(0)+"/out/numbers/undated/map.nc", "Band1"), g.gdalwarp(t, source), 0)
}
