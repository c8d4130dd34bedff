package earth_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

// inFolder runs a script in a new folder, in which n.tif has 60 by 50 pixels of 200 m that hold their numbers. GDAL's t is quiet.
func inFolder(t *testing.T, script string) string {
	t.Helper()
	dir := filepath.Dir(numbered(t, 60, 50, "-a_srs", "EPSG:32632", "-a_ullr", "494000", "5045000", "506000", "5035000"))
	cmd := exec.Command("bash", "-euc", `mv numbers.tif n.tif; mkdir in; t() { gdal_translate -q "$@"; }; `+script)
	cmd.Dir = dir
	testkit.Finish(t, cmd).Expect(t, 0)
	return dir
}

var aroundTheNumbers = grid{"EPSG:4326", "0.0021", "8.9,45.45,9.11,45.576"}

func TestGeoTIFFsAsGISProgramsSaveThem(t *testing.T) {
	t.Parallel()
	const (
		// The mask is 0 for the first thousand pixels.
		masked  = "t -ot Byte -scale 1000 1001 0 255 n.tif m.tif; t -ot Byte -scale 0 3000 0 255 n.tif b.tif; gdalbuildvrt -q -separate both.vrt b.tif m.tif; "
		shifted = "+ellps=intl +towgs84=-87,-98,-121"
	)
	for name, script := range map[string]string{
		"a mask inside":                masked + "t -b 1 -mask 2 --config GDAL_TIFF_INTERNAL_MASK YES both.vrt in/a.tif",
		"a mask beside":                masked + "t -b 1 -mask 2 --config GDAL_TIFF_INTERNAL_MASK NO both.vrt in/a.tif",
		"an alpha band":                masked + "t -co ALPHA=YES both.vrt in/a.tif",
		"no-data of six digits":        "gdalwarp -q -ot Float32 -te 490000 5035000 506000 5045000 -dstnodata -3.4028234663852886e38 n.tif in/a.tif; sed -i 's/-3.4028234663852886e+38/-3.4028200000000000e+38/' in/a.tif",
		"pixels of six digits":         "gdalwarp -q -ot Float32 -te 490000 5035000 506000 5045000 -dstnodata -3.40282e38 n.tif in/a.tif",
		"all beside":                   "t -co PROFILE=BASELINE -a_scale 0.5 -a_offset 3 -a_nodata 1500 n.tif in/a.tif",
		"a world file":                 "t -co PROFILE=BASELINE -co TFW=YES n.tif in/a.tif; sed -i /GeoTransform/d in/a.tif.aux.xml",
		"12 bits":                      "t -ot UInt16 -co NBITS=12 -srcwin 0 0 59 50 n.tif in/a.tif",
		"a datum's shift":              "t -a_srs '+proj=utm +zone=32 " + shifted + "' n.tif in/a.tif",
		"a prime meridian":             "t -a_srs '+proj=tmerc +lon_0=6.66 +x_0=500000 +k=0.9996 +ellps=GRS80 +pm=paris' n.tif in/a.tif",
		"netCDF on WGS 84's ellipsoid": "t -a_srs '+proj=longlat +ellps=GRS80 +towgs84=-200,75,247' -a_ullr 8.92 45.56 9.08 45.46 -of netCDF n.tif in/a.nc",
		"netCDF of ED50":               "t -a_srs EPSG:4230 -a_ullr 8.92 45.56 9.08 45.46 -of netCDF n.tif in/a.nc",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := inFolder(t, script+"; t -ot Float32 -b 1 -mask mask,1 -unscale in/a.tif plain.tif 2>/dev/null || t in/a.nc plain.tif")
			got := values(aroundTheNumbers.reproject(t, 0, dir+"/in", "--var", "Band1"), "Band1")
			expectEqual(t, got, aroundTheNumbers.gdalwarp(t, dir+"/plain.tif"), 0)
		})
	}
}

// After arithmetic, a variable names its system only among its coordinates. Axes that were made by hand have no attributes.
func TestGridsAsXarraySavesThem(t *testing.T) {
	t.Parallel()
	dir := inFolder(t, "t n.tif utm.nc; t -a_srs EPSG:4326 -a_ullr 8.92 45.56 9.08 45.46 n.tif degrees.nc")
	testkit.Python(t, `
import sys, numpy, pyproj, xarray
for name, code in ("utm", 32632), ("degrees", 4326):
    band = xarray.load_dataset(f"{sys.argv[1]}/{name}.nc").Band1
    y, x = (band[d].values for d in band.dims)
    coords = {"y": y, "x": x, "spatial_ref": ((), 0, pyproj.CRS(code).to_cf())}
    xarray.DataArray(band.values, coords, ("y", "x"), "v").to_netcdf(f"{sys.argv[1]}/in/{name}.nc")
utm = xarray.load_dataset(f"{sys.argv[1]}/in/utm.nc")
for name, units, metres in ("feet", "US_survey_foot", 1200 / 3937), ("hundreds", "100 km", 1e5):
    utm.assign_coords({d: (d, utm[d].values / metres, {"units": units}) for d in "xy"}).to_netcdf(f"{sys.argv[1]}/in/{name}.nc")
utm.assign(v=utm.v.astype("f4").assign_attrs(valid_range=numpy.array([7500, 65535], "u2"))).to_netcdf(f"{sys.argv[1]}/in/unpacked.nc")
`, dir)
	utm, degrees := aroundTheNumbers.gdalwarp(t, dir+"/utm.nc"), aroundTheNumbers.gdalwarp(t, dir+"/degrees.nc")
	for name, want := range map[string][]float64{"utm": utm, "degrees": degrees, "feet": utm, "hundreds": utm, "unpacked": utm} {
		t.Run(name, func(t *testing.T) {
			expectEqual(t, values(aroundTheNumbers.reproject(t, 0, dir+"/in/"+name+".nc", "--var", "v"), "v"), want, 0)
		})
	}
}

// Such is what xarray's where leaves of longitudes from 0 to 360. The limits are those from before the longitudes were shifted.
func TestARegionCutFromBothEndsOfAGlobalGrid(t *testing.T) {
	t.Parallel()
	for _, lons := range [][]float64{{5, 15, 335, 345, 355}, {355, 345, 15, 5}, {5, 15, 25, 35, 45, 55, 65, 75, 85, 95, 265, 275, 285, 295, 305, 315, 325, 335, 345, 355}} {
		path, dims := filepath.Join(t.TempDir(), "a.nc"), []array.Dim{plane[0], {Name: "lon", Size: len(lons)}}
		writeGrid(t, path, nil, variable("lat", array.Float32, dims[:1], []float64{40, 50}),
			variable("lon", array.Float32, dims[1:], lons, array.Numbers("valid_range", array.Float32, -180, 180)),
			variable("v", array.Float32, dims, slices.Concat(lons, lons)))
		for i, got := range values(grid{"EPSG:4326", "10", "0,35,360,45"}.reproject(t, 0, path, "--var", "v"), "v") {
			if lon := float64(10*i + 5); slices.Contains(lons, lon) && got != lon || !slices.Contains(lons, lon) && !math.IsNaN(got) {
				t.Errorf("%v: %g at longitude %g", lons, got, lon)
			}
		}
	}
}

func TestLongitudesCountedWestwards(t *testing.T) {
	t.Parallel()
	westwards := func(lons ...float64) string {
		path := filepath.Join(t.TempDir(), "a.nc")
		writeGrid(t, path, nil, variable("lat", array.Float32, plane[:1], []float64{40, 50}),
			variable("lon", array.Float32, plane[1:], lons, texts("units", "degrees_west")...), variable("v", array.Float32, plane, []float64{1, 2, 1, 2}))
		return path
	}
	if got := values(grid{"EPSG:4326", "10", "-80,35,-60,45"}.reproject(t, 0, westwards(65, 75), "--var", "v"), "v"); !slices.Equal(got, []float64{2, 1}) {
		t.Errorf("%v at 75 and 65 degrees west", got)
	}
	_, result := reproject(t, westwards(-75, -65), "--var", "v")
	if result.Status == 0 || !strings.Contains(result.Stderr, "could mean either hemisphere") {
		t.Error(result.Stderr)
	}
}

func TestLongitudesCountedWestwardsOnAnotherDatum(t *testing.T) {
	t.Parallel()
	dir := inFolder(t, `t -a_srs EPSG:4230 -a_ullr 8.92 45.56 9.08 45.46 n.tif coded.tif; t -of netCDF coded.tif east.nc
		ncap2 -s 'lon=360-lon; lon@units="degrees_west"' east.nc in/a.nc`)
	got := values(aroundTheNumbers.reproject(t, 0, dir+"/in", "--var", "Band1"), "Band1")
	expectEqual(t, got, aroundTheNumbers.gdalwarp(t, dir+"/coded.tif"), 0)
}

// GDAL is given the same grid with its EPSG code.
func TestDatumsGivenByName(t *testing.T) {
	t.Parallel()
	const projected, geographic = "-a_srs EPSG:23032", "-a_srs EPSG:4230 -a_ullr 8.92 45.56 9.08 45.46"
	for _, c := range [][2]string{
		{projected, "horizontal_datum_name,,c,c,European Datum 1950"},
		{projected, "geographic_crs_name,,c,c,ED50"},
		{geographic, "horizontal_datum_name,,c,c,European_Datum_1950"},
	} {
		dir := inFolder(t, fmt.Sprintf(`t %s n.tif coded.tif; t -of netCDF coded.tif in/a.nc
			ncatted -a crs_wkt,,d,, -a spatial_ref,,d,, -a '%s' in/a.nc`, c[0], c[1]))
		got := values(aroundTheNumbers.reproject(t, 0, dir+"/in", "--var", "Band1"), "Band1")
		expectEqual(t, got, aroundTheNumbers.gdalwarp(t, dir+"/coded.tif"), 0)
	}
}

const allBeside = "t -co PROFILE=BASELINE -a_scale 2 n.tif in/a.tif; "

func expectScaled(t *testing.T, path string, want []float64, scale float64) {
	t.Helper()
	got := values(path, "Band1")
	for i := range got {
		got[i] /= scale
	}
	expectEqual(t, got, want, 0)
}

func TestSidecarsArePartOfTheirImage(t *testing.T) {
	t.Parallel()
	dir := inFolder(t, allBeside+`mkdir esri; t -co PROFILE=BASELINE -co TFW=YES n.tif esri/a.tif; rm esri/*.xml; mv esri/a.tfw esri/a.WLD
		gdalsrsinfo -o wkt_esri n.tif > esri/a.prj
		mkdir placed; t n.tif placed/a.tif; t -co BIGTIFF=YES -co ENDIANNESS=BIG n.tif placed/big.tif
		echo '<PAMDataset><PAMRasterBand band="1"><Scale>4</Scale></PAMRasterBand></PAMDataset>' > placed/a.tif.aux.xml`)
	want := aroundTheNumbers.gdalwarp(t, dir+"/n.tif")
	run := func(input string) string {
		testkit.Run(t, 0, append([]string{"reproject", dir + "/" + input, "--var", "Band1", "-o", dir + "/of-" + input}, aroundTheNumbers.flags()...)...).Expect(t, 0)
		return only(t, dir, "of-"+input, "*/*/map.nc")
	}
	expectScaled(t, run("esri"), want, 1)
	expectScaled(t, run("in"), want, 2)
	aux := dir + "/in/a.tif.aux.xml"
	write(t, aux, strings.Replace(read(aux), "<Scale>2<", "<Scale>16<", 1))
	expectScaled(t, run("in"), want, 16)

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := cmp.Or(archive.AddFS(os.DirFS(dir+"/in")), archive.Close()); err != nil {
		t.Fatal(err)
	}
	write(t, dir+"/a.zip", packed.String())
	expectScaled(t, run("a.zip"), want, 16)

	var expired atomic.Bool
	var asked sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Path, true)
		kind, path, _ := strings.Cut(r.URL.Path[1:], "/")
		switch info, err := os.Stat(filepath.Join(dir, path)); {
		case kind == "search":
			fmt.Fprintf(w, `{"hits": 1, "items": [{"umm": {"RelatedUrls": [{"Type": "GET DATA", "URL": "http://%s/open/in/a.tif"}]}}]}`, r.Host)
		case kind == "store" && (err != nil || info.IsDir() || r.FormValue("key") == "" || expired.Load()):
			w.WriteHeader(http.StatusForbidden)
		case kind == "site" && (err != nil || info.IsDir()):
			fmt.Fprint(w, "<!DOCTYPE html><html><p>Sorry</p></html>")
		default:
			http.StripPrefix("/"+kind, http.FileServer(http.Dir(dir))).ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	job := write(t, dir+"/job.toml", fmt.Sprintf(`first = 2016-07-01
last = 2016-07-01
crs = %q
resolution = %s
bounds = [%s]
products.local = { source = "in", variables = ["Band1"] }
products.folder = { source = "%s/open/in/", variables = ["Band1"] }
products.file = { source = "%[4]s/open/in/a.tif", variables = ["Band1"] }
products.cmr = { source = "cmr", variables = ["Band1"] }
products.store = { source = "%[4]s/store/in/a.tif?key=1", variables = ["Band1"] }
products.site = { source = "%[4]s/site/in/a.tif", variables = ["Band1"] }
products.esri = { source = "%[4]s/store/esri/a.tif?key=1", variables = ["Band1"] }
products.placed = { source = "%[4]s/site/placed/a.tif", variables = ["Band1"] }
products.big = { source = "%[4]s/site/placed/big.tif", variables = ["Band1"] }
collect.cmr = "%[4]s/search"
`, aroundTheNumbers[0], aroundTheNumbers[1], aroundTheNumbers[2], server.URL))
	for range 2 {
		testkit.Run(t, 0, "earth", job, "-o", dir+"/job").Expect(t, 0)
		for product, scale := range map[string]float64{"local": 16, "folder": 16, "file": 16, "cmr": 16, "store": 16, "site": 16, "esri": 1, "placed": 4, "big": 1} {
			expectScaled(t, only(t, dir, "job/tiles", product, "*/map.nc"), want, scale)
		}
		expired.Store(true)
	}
	for _, path := range []string{"/site/placed/a.tfw", "/site/placed/big.tfw"} {
		if _, needless := asked.Load(path); needless {
			t.Error("asked for", path)
		}
	}
	// Nor is an image that is already here read without them, when a new search is refused.
	write(t, job, strings.Replace(read(job), "last = 2016-07-01", "last = 2016-07-02", 1))
	testkit.Run(t, 0, "earth", job, "-o", dir+"/job").Expect(t, 3, "403")
}

func TestSidecarsReachOtherNodes(t *testing.T) {
	cluster := testkit.Nodes(t, 2)
	dir := inFolder(t, allBeside+"mkdir -p 0/in 1/in; mv in/a.tif 0/in; mv in/a.tif.aux.xml 1/in")
	for node := range 2 {
		if err := os.CopyFS(cluster.Disk(node), os.DirFS(fmt.Sprint(dir, "/", node))); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"reproject", cluster.Local + "/in", "--var", "Band1", "--scratch", cluster.Local, "-o", cluster.Local + "/out"}
	cluster.Run(1, append(args, aroundTheNumbers.flags()...)...).Expect(t, 0)
	expectScaled(t, only(t, cluster.Disk(0), "out/*/*/map.nc"), aroundTheNumbers.gdalwarp(t, dir+"/n.tif"), 2)
}

func TestGeoTIFFsAreNotAveragedByMistake(t *testing.T) {
	t.Parallel()
	dir := inFolder(t, `cd in; for name in lc_2015 lc_2016 rain-v2.0.2016.07 rain-v2.0.2016.08 ndvi_2016183 ndvi_2016199 lai_doy2016177_aid1; do cp ../n.tif $name.tif; done
		cd ..; mkdir bands tiles; cp n.tif bands/s_20160701_B04.tif; cp n.tif bands/s_20160701_B08.tif
		t -srcwin 0 0 30 50 n.tif tiles/dem_38_03.tif; t -srcwin 30 0 30 50 n.tif tiles/dem_39_03.tif`)
	run := func(folder string) testkit.Result {
		return testkit.Run(t, 0, append([]string{"reproject", dir + "/" + folder, "--var", "Band1", "-o", dir + "/of-" + folder}, aroundTheNumbers.flags()...)...)
	}
	run("in").Expect(t, 0)
	made := strings.NewReplacer(dir+"/of-in/", "", "/map.nc", "").Replace(strings.Join(must(filepath.Glob(dir+"/of-in/*/*/map.nc")), " "))
	if made != "lai/2016-06-25 lc_2015/undated lc_2016/undated ndvi/2016-07-01 ndvi/2016-07-17 rain-v2.0/2016-07-01 rain-v2.0/2016-08-01" {
		t.Error(made)
	}
	run("bands").Expect(t, 3, "s_20160701_B04.tif and s_20160701_B08.tif have Band1 on one grid")
	want := aroundTheNumbers.gdalwarp(t, dir+"/n.tif")
	expectEqual(t, values(aroundTheNumbers.reproject(t, 0, dir+"/bands", "--var", "Band1", "--daily", "max"), "Band1"), want, 0)
	expectEqual(t, values(aroundTheNumbers.reproject(t, 0, dir+"/tiles", "--var", "Band1", "--product", "dem"), "Band1"), want, 0)
}

// Each pixel holds its number, in a float and in a flag of each size that a filter reads in its own way.
func TestFloatsAndFiltersOnAMap(t *testing.T) {
	t.Parallel()
	const side = 300
	dims := []array.Dim{{Name: "lat", Size: side}, {Name: "lon", Size: side}}
	numbers := func(n int, f func(i int) float64) []float64 { return over(0, n-1, 1, f) }
	flag := func(name string, kind array.Kind) array.Data {
		return variable(name, kind, dims, numbers(side*side, func(i int) float64 { return float64(i%200 - 100) }))
	}
	path := t.TempDir() + "/grid.nc"
	writeGrid(t, path, nil,
		variable("lat", array.Float64, dims[:1], numbers(side, func(i int) float64 { return 29.95 - float64(i)/10 })),
		variable("lon", array.Float64, dims[1:], numbers(side, func(i int) float64 { return 0.05 + float64(i)/10 })),
		variable("v", array.Float32, dims, numbers(side*side, func(i int) float64 { return float64(i) }),
			array.Numbers("_FillValue", array.Float32, 590), array.Numbers("valid_max", array.Float32, 80000)),
		flag("a", array.Int8), flag("b", array.Int16), flag("c", array.Int32))
	got := values(grid{"EPSG:4326", "0.1", "0,0,30,30"}.reproject(t, 0, path, "--var", "v", "--keep", "a > -90", "--keep", "b bit 0 = 0", "--keep", "c < 95"), "v")
	for i, v := range got {
		kept := i%200 > 10 && i%2 == 0 && i%200 < 195 && i != 590 && i <= 80000
		if kept && v != float64(i) || !kept && !math.IsNaN(v) {
			t.Fatalf("cell %d is %v", i, v)
		}
	}
}

func TestChunksThatSpanManySteps(t *testing.T) {
	t.Parallel()
	in, hourly := t.TempDir(), over(0, 71, 1, func(hour int) float64 { return float64(hour) })
	writeGrid(t, in+"/plain", nil, stamps(0, 71, 1), series("u", hourly), series("late", hourly))
	tool(t, "ncks", "-4", "--cnk_plc=all", "--cnk_dmn", "time,31", in+"/plain", in+"/deep.nc")
	if got := byDay(t, in, "u", "--keep", "late > 3"); got != "07-01=13.5 07-02=35.5 07-03=59.5" {
		t.Error(got)
	}
}
