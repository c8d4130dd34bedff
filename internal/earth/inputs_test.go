package earth_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestSuccessorsAndTheirCompanions(t *testing.T) {
	t.Parallel()
	in := t.TempDir()
	testkit.Python(t, read("testdata/successors.py"), in)
	// Its one cell lies in the swaths' row 10 and column 10. VIIRS has deleted that row and those beside it.
	spot := grid{"EPSG:4326", "0.01", "7.495,45.495,7.505,45.505"}
	expect := func(t *testing.T, path, name string, want, tolerance float64) {
		t.Helper()
		if got := values(path, name)[0]; !(math.Abs(got-want) <= tolerance) {
			t.Errorf("%s is %v, not %v", name, got, want)
		}
	}
	type want struct {
		input, name, product string
		value, tolerance     float64
	}
	wants := []want{
		{"tile", "NDVI", "VNP13A2/2021-07-04", 0.16, 1e-6},
		{"eos5", "LST", "VNP21/2021-07-04", 7.5, 1e-6},
		{"ocean", "chlor_a", "AQUA_MODIS/2021-07-04", 7.5, 1e-6},
	}
	for _, path := range must(filepath.Glob(in + "/projected/*")) {
		wants = append(wants, want{"projected/" + filepath.Base(path), "lon", "undated", 7.5, 1e-4})
	}
	for _, w := range wants {
		t.Run(w.input, func(t *testing.T) {
			t.Parallel()
			method := map[bool]string{true: "bilinear", false: "nearest"}[w.name == "lon"]
			path := spot.reproject(t, 0, filepath.Join(in, w.input), "--var", w.name, "--method", method)
			if expect(t, path, w.name, w.value, w.tolerance); !strings.Contains(path, w.product) {
				t.Error(path)
			}
		})
	}
	t.Run("zip", func(t *testing.T) {
		t.Parallel()
		out := t.TempDir()
		testkit.Run(t, 0, append([]string{"reproject", in + "/era5.nc", "--var", "t2m,tp", "-o", out}, spot.flags()...)...).Expect(t, 0)
		expect(t, out+"/era5/2021-07-04/map.nc", "t2m", 0.5, 0)
		expect(t, out+"/era5/2021-07-04/map.nc", "tp", 12, 0)
	})
	t.Run("overpasses", func(t *testing.T) {
		t.Parallel()
		testkit.Run(t, 0, "reproject", in+"/swath", "--var", "M15", "-o", t.TempDir()).Expect(t, 2, "needs VNP03MOD.A2021185.0100.*")
		for choice, clock := range map[string]string{"night": "01:00", "nadir": "01:00", "day,nadir": "12:12", "11:45": "10:30", "12:00": "12:12", "day 23:00": "12:12"} {
			path := spot.reproject(t, 0, in+"/swath", in+"/geo", "--var", "M15", "--overpass", choice, "--radius", "15000")
			start := must(time.Parse(time.DateTime, "2021-07-04 "+clock+":00"))
			expect(t, path, "M15", float64(start.Hour()), 0)
			expect(t, path, "observation_time", float64(start.Unix())+360*10.5/32, 23) // two rows off
		}
		path := spot.reproject(t, 0, in+"/swath", in+"/geo", "--var", "M15", "--overpass", "day", "--daily", "mean", "--radius", "15000")
		expect(t, path, "M15", 11, 0)
	})
	t.Run("a job that fetches its geolocation", func(t *testing.T) {
		t.Parallel()
		server := httptest.NewServer(http.FileServer(http.Dir(in)))
		defer server.Close()
		job := fmt.Sprintf(`first = 2021-07-04
			last = 2021-07-05
			crs = 4326
			resolution = 0.01
			bounds = [%s]
			[products.VNP02MOD]
			source = "%s/swath/"
			variables = ["M15"]
			keep = "sensor_zenith > 40"
			radius = 15000
			geolocation = "%[2]s/geo/"
			[products.cover]
			source = "%s/tile"
			short_name = "VNP13A2"
			variables = ["NDVI"]
			period = "static"`, spot[2], server.URL, in)
		out := t.TempDir()
		plan := testkit.Run(t, 0, "earth", write(t, out+"/job.toml", job), "-o", out+"/a", "--dry-run").Expect(t, 0).Stdout
		if !strings.Contains(plan, "geolocation: 3 granules, 3 to fetch") {
			t.Error(plan)
		}
		testkit.Run(t, 0, "earth", out+"/job.toml", "-o", out+"/a").Expect(t, 0)
		expect(t, out+"/a/tiles/VNP02MOD/2021-07-04/map.nc", "M15", 10, 0)
		expectCatalogue(t, out+"/a", map[string]int{"VNP02MOD done": 1, "VNP02MOD missing no granule": 1, "cover done": 2})
		job = strings.NewReplacer("geolocation", "#", "first = 2021-07-04", "first = 2021-07-03").Replace(job)
		testkit.Run(t, 0, "earth", write(t, out+"/job.toml", job), "-o", out+"/b").Expect(t, 3, "needs VNP03MOD.A2021185")
		expectCatalogue(t, out+"/b", map[string]int{"VNP02MOD failed": 1, "VNP02MOD missing no granule": 2, "cover done": 3})
	})
}

// The areas are pyproj's, from Geod.polygon_area_perimeter of the same rings with a point every 0.001 degrees.
const basins = `{"type": "FeatureCollection", "features": [
	{"type": "Feature", "properties": {"NAME": "wedge"}, "geometry": {"type": "Polygon", "coordinates": [
		[[3, 43], [9, 44], [6, 47.5], [3, 43]], [[5.5, 44.5], [6.5, 44.5], [6.5, 45], [5.5, 45], [5.5, 44.5]]]}},
	{"type": "Feature", "properties": {"NAME": "pond"}, "geometry": {"type": "MultiPolygon", "coordinates": [[[[8, 46], [8, 46.01], [8.01, 46.01], [8.01, 46], [8, 46]]]]}}]}`

var basinAreas = map[string]float64{"wedge": 101034.67, "pond": 0.860938}

func TestAJobOnAMap(t *testing.T) {
	t.Parallel()
	dir, job := synthesise(t, 2, 1)
	write(t, dir+"/basins.geojson", "\ufeff"+basins)
	job = strings.Replace(job, `tiles = ["h18v04"]`, `regions = "basins.geojson"`, 1)
	run := func(name, grid string, ranks int) string {
		testkit.Run(t, ranks, "earth", write(t, dir+"/"+name+".toml", strings.Replace(job, "size = 20", grid, 1)), "-o", dir+"/"+name).Expect(t, 0)
		return dir + "/" + name
	}
	// The map has two blocks.
	const onMap = "crs = \"EPSG:3035\"\nresolution = [500, 20000]\nbounds = [3760000, 2000000, 4600000, 3000000]\nformats = [\"geotiff\"]"
	tiles, alone, shared := run("tiles", "size = 120", 0), run("alone", onMap, 0), run("shared", onMap, 3)
	testkit.SameFiles(t, alone, shared, "tiles", "derived", "summary", "catalogue.csv")
	testkit.Run(t, 0, "earth", dir+"/alone.toml", "-o", alone).Expect(t, 0)
	testkit.SameFiles(t, alone, shared, "tiles", "derived", "summary", "catalogue.csv")

	// A user's command writes blocks of its own, which must be unpacked to be joined.
	own, _, _ := strings.Cut(job, "[derive]")
	own += "[derive]\ncommand = \"nccopy -k cdf5 {MOD07_L2} {out}\""
	testkit.Run(t, 0, "earth", write(t, dir+"/own.toml", strings.Replace(own, "size = 20", onMap, 1)), "-o", dir+"/own").Expect(t, 0)
	expectEqual(t, values(dir+"/own/derived/2016-07-01/map.nc", "Dew_Point"), values(alone+"/tiles/MOD07_L2/2016-07-01/map.nc", "Dew_Point"), 0)

	want := rows(tiles + "/summary/regions.csv")
	for i, row := range rows(alone + "/summary/regions.csv") {
		for _, r := range []testkit.Row{row, want[i]} {
			if r["variable"] == "et_reference" && math.Abs(r.Number("area_km2")/basinAreas[r["region"]]-1) > 1e-3 {
				t.Errorf("the area is off: %v", r)
			}
		}
		if row["variable"] == "et_reference" && row["region"] == "wedge" && math.Abs(row.Number("total_times_km2")/want[i].Number("total_times_km2")-1) > 1e-3 {
			t.Errorf("the map has %v, and the tiles %v", row, want[i])
		}
	}
	if len(want) != 2*3 {
		t.Errorf("regions.csv has %d rows", len(want))
	}
	first, second := values(alone+"/derived/2016-07-01/map.nc", "et_reference"), values(alone+"/derived/2016-07-02/map.nc", "et_reference")
	for i := range first {
		first[i] = (first[i] + second[i]) / 2
	}
	expectEqual(t, byGDAL(t, "gdal_translate", alone+"/summary/derived/2016-07/map.et_reference_mean.tif"), first, 1e-5)
	sites := rows(alone + "/summary/sites.csv")
	site := sites[slices.IndexFunc(sites, func(r testkit.Row) bool { return r["variable"] == "et_reference" })]
	var got float64
	_, err := fmt.Sscan(tool(t, "gdallocationinfo", "-valonly", "-wgs84", alone+"/derived/2016-07-01/map.et_reference.tif", site["lon"], site["lat"]), &got)
	if err != nil || math.Abs(got-site.Number("value")) > 1e-5 {
		t.Errorf("GDAL finds %v at %v", got, site)
	}
}
