package earth_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestScalesFollowTheProduct(t *testing.T) {
	for _, c := range []struct {
		product, suffix       string
		stored, scale, offset float64
		want                  string
	}{
		{"MOD16A2", "hdf", 750, 1e4, 0, "7.5e+06"},
		{"MOD13A2", "nc", 7000, 1e4, 0, "0.7"},
		{"MOD13A2", "nc", 7000, 1e-4, 0, "0.7"},
		{"VNP13A1", "nc", 7000, 1e4, 0, "0.7"},
		{"MOD07_L2", "nc", 13000, 0.01, -15000, "280"},
		{"MOD07_L2", "nc", 13000, 0.01, 150, "280"},
	} {
		in := t.TempDir()
		path := filepath.Join(in, c.product+".A2016185.h18v04.061.2021001000000."+c.suffix)
		packing := []array.Attribute{array.Numbers("scale_factor", array.Float64, c.scale), array.Numbers("add_offset", array.Float64, c.offset)}
		if c.suffix == "hdf" {
			writeTile(t, path, nil, "v", array.Int16, []float64{c.stored}, packing...)
		} else {
			writeGrid(t, path, nil, variable("v", array.Int16, plane, []float64{c.stored, c.stored, c.stored, c.stored}, packing...))
		}
		if got := byDay(t, in, "v"); got != "07-03="+c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestEachBandHasItsOwnScale(t *testing.T) {
	in := t.TempDir()
	writeTile(t, in+"/MOD021KM.A2016185.1030.061.2021001000000.hdf", nil, "EV", array.Uint16, []float64{1100, 1200},
		array.Numbers("radiance_scales", array.Float32, 0.5, 0.25), array.Numbers("radiance_offsets", array.Float32, 100, 200),
		array.Numbers("reflectance_scales", array.Float32, 1e-4, 2e-4), array.Numbers("reflectance_offsets", array.Float32, 100, 200))
	if got := byDay(t, in, "EV") + " " + byDay(t, in, "EV[1]", "--unpack", "reflectance"); got != "07-03=500 250 07-03=0.2" {
		t.Errorf("got %s", got)
	}
}

func TestWordsAndFractionsInEveryOutput(t *testing.T) {
	const word = "1073741827"
	in := t.TempDir()
	writeTile(t, in+"/qa/MOD09GA.A2016185.h18v04.061.2021001000000.hdf", nil, "QC_500m_1", array.Uint32, []float64{1<<30 + 3})
	writeTile(t, in+"/fpar/MOD15A2H.A2016185.h18v04.061.2021001000000.hdf", nil, "Fpar_500m", array.Uint8, []float64{90},
		array.Numbers("scale_factor", array.Float64, 0.01), array.Text("units", "Percent"))
	dir := runJob(t, in, "2016-07-03", "2016-07-03", `formats = ["geotiff", "npy"]
products.MOD09GA = { source = "qa", variables = "QC_500m_1" }
products.MOD15A2H = { source = "fpar", variables = "Fpar_500m" }`)
	if sites := read(dir + "/summary/sites.csv"); !strings.Contains(sites, ","+word+",") || !strings.Contains(sites, ",0.9,1\n") {
		t.Errorf("the sites have %s", sites)
	}
	stem := dir + "/tiles/MOD09GA/2016-07-03/h18v04.QC_500m_1"
	testkit.Python(t, "import sys, numpy\nassert numpy.load(sys.argv[1]).item() == "+word, stem+".npy")
	if _, err := exec.LookPath("gdallocationinfo"); err != nil {
		t.Skip("needs GDAL")
	}
	if got := testkit.Finish(t, exec.Command("gdallocationinfo", "-valonly", stem+".tif", "0", "0")).Expect(t, 0).Stdout; got != word+"\n" {
		t.Errorf("GDAL finds %q", got)
	}
}

func TestARotatedGridLiesWherePROJPutsIt(t *testing.T) {
	const program = `
import sys, netCDF4, numpy as np, pyproj
pole = dict(grid_mapping_name="rotated_latitude_longitude", grid_north_pole_latitude=39.25, grid_north_pole_longitude=-162.0)
axes = dict(lat=np.arange(-7, -3, 0.02), lon=np.arange(-9, -6, 0.02))
crs = pyproj.CRS.from_cf(pole)
lon, lat = pyproj.Transformer.from_crs(crs, crs.source_crs, always_xy=True).transform(*np.meshgrid(axes["lon"], axes["lat"]))
with netCDF4.Dataset(sys.argv[1], "w") as file:
    file.createVariable("pole", "i4").setncatts(pole)
    for name, angles in axes.items():
        file.createDimension(name, len(angles))
        file.createVariable(name, "f8", [name])[:] = angles
    for name, angles in ("north", lat), ("east", lon):
        v = file.createVariable(name, "f8", ["lat", "lon"])
        v[:], v.grid_mapping = angles, "pole"
`
	path := filepath.Join(t.TempDir(), "a.nc")
	testkit.Python(t, program, path)
	dir, result := reproject(t, path, "--var", "north,east", "--size", "1")
	result.Expect(t, 0)
	tile := only(t, dir, "*/*/h18v04.nc")
	if north, east := fmt.Sprint(values(tile, "north")[0]), fmt.Sprint(values(tile, "east")[0]); !near(north, 45, 0.02) || !near(east, 7.071, 0.03) {
		t.Errorf("the cell's centre gets the pixel at %s N, %s E", north, east)
	}
}
