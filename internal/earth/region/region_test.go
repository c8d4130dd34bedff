package region

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func parse(t *testing.T, text string) ([]Region, error) {
	path := filepath.Join(t.TempDir(), "a.geojson")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path, "")
}

func covered(regions []Region, w sinusoidal.Window) (cells float64) {
	_, union := Cover(regions, w)
	for _, s := range union {
		cells += float64(s.Part)
	}
	return cells
}

func TestATriangleCoversItsAreaWhereverItLies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		west := rapid.Float64Range(-180, 170).Draw(t, "west")
		var p [][]float64
		for range 3 {
			p = append(p, []float64{west + rapid.Float64Range(0, 20).Draw(t, "lon"), rapid.Float64Range(-90, 90).Draw(t, "lat")})
		}
		want := math.Abs((p[1][0]-p[0][0])*(p[2][1]-p[0][1])-(p[2][0]-p[0][0])*(p[1][1]-p[0][1])) / 2
		for _, q := range p {
			q[0] = math.Remainder(q[0], 360)
		}
		r, err := newRing(p, false, false)
		left := rapid.SampledFrom([]float64{-180, 0}).Draw(t, "left")
		globe := sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: 90, Rows: 45, Left: left, Top: 90, Width: 4, Height: 4}
		if got := 16 * covered([]Region{{polygons: []polygon{{r}}}}, globe); err != nil || math.Abs(got-want) > 1e-3 {
			t.Fatalf("%g square degrees, not %g: %v", got, want, err)
		}
	})
}

func TestTilesAcrossTheAntimeridian(t *testing.T) {
	regions, err := parse(t, `{"type": "Polygon", "coordinates": [[[178, -18], [-179, -18], [-179, -16], [178, -16], [178, -18]]]}`)
	var names []string
	for _, tile := range Tiles(regions) {
		names = append(names, tile.String())
	}
	// 178 cos 18 is 169.3, and 179 cos 18 is 170.2.
	if got := strings.Join(names, " "); err != nil || got != "h00v10 h34v10 h35v10" {
		t.Error(got, err)
	}
}

func TestWideBoxesAndThoseThatCrossTheAntimeridian(t *testing.T) {
	globe := sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: 360, Rows: 180, Left: -180, Top: 90, Width: 1, Height: 1}
	for ring, want := range map[string]float64{
		"[-130, 20], [150, 20], [150, 70], [-130, 70], [-130, 20]":     280 * 50,
		"[-179.5, -23], [179.5, -23], [179.5, 23], [-179.5, 23]":       359 * 46,
		"[160, -5], [-150, -5], [-150, 5], [160, 5], [160, -5]":        50 * 10,
		"[178, -18], [178, -16], [-179, -16], [-179, -18], [178, -18]": 3 * 2,
		"[-135, 70], [-45, 70], [45, 70], [135, 70], [179, 70]":        360 * 20,
		"[-170, -60], [-170, 75], [170, 75], [170, -60], [-170, -60]":  340 * 135,
		"[-179.5, -10], [-179.5, 10], [179.5, 10], [179.5, -10]":       359 * 20,
		"[-170, -60], [-170, 70], [0, 80], [170, 70], [170, -60]":      340 * 135,
	} {
		regions, err := parse(t, `{"type": "Polygon", "coordinates": [[`+ring+`]]}`)
		if err != nil {
			t.Fatal(err)
		}
		if got := covered(regions, globe); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("%s covers %g square degrees, not %g", ring, got, want)
		}
	}
}

func TestAWideClockwiseBoxIsAsWrittenByAGISAndOtherwiseInDoubt(t *testing.T) {
	const box = `"type": "Polygon", "coordinates": [[[-130, 20], [-130, 70], [150, 70], [150, 20], [-130, 20]]]}`
	globe := sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: 360, Rows: 180, Left: -180, Top: 90, Width: 1, Height: 1}
	regions, err := parse(t, `{"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}, `+box)
	if got := covered(regions, globe); err != nil || math.Abs(got-280*50) > 0.01 {
		t.Error(got, err)
	}
	if _, err := parse(t, "{"+box); err == nil || !strings.Contains(err.Error(), "write -130 as 230") {
		t.Error(err)
	}
}

func TestTheCacheSeesAChangedFile(t *testing.T) {
	var cache Cache
	path := filepath.Join(t.TempDir(), "a.geojson")
	for _, name := range []string{"Po", "Rhine"} {
		text := `{"properties": {"name": "` + name + `"}, "type": "Polygon", "coordinates": [[[1, 1], [2, 1], [1, 2]]]}`
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		first, err := cache.Read(path, "")
		if again, _ := cache.Read(path, ""); err != nil || first[0].Name != name || &again[0] != &first[0] {
			t.Error(first, err)
		}
	}
}

func TestEmptyFieldsAndPolygonsArePassedOver(t *testing.T) {
	const triangle = `"geometry": {"type": "Polygon", "coordinates": [[[1, 1], [2, 1], [1, 2]]]}`
	regions, err := parse(t, `{"type": "FeatureCollection", "features": [{"properties": {"name": null, "basin": "Po"}, `+triangle+`},
		{"geometry": {"type": "MultiPolygon", "coordinates": [[[]]]}}, {"properties": {"name": "", "id": null}, `+triangle+`}]}`)
	if err != nil || len(regions) != 2 || regions[0].Name != "Po" || regions[1].Name != "region 3" {
		t.Error(regions, err)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"type": "Polygon", "coordinates": [[[500000, 4800000], [510000, 4800000], [510000, 4810000]]]}`: "not a longitude and a latitude",
		`{"type": "Point", "coordinates": [7, 45]}`:                                                       "no polygon",
		`{"type": "Polygon", "coordinates": [7, 45]}`:                                                     "not those of a Polygon",
		"\x00\x00'\n": "not GeoJSON",
	} {
		if _, err := parse(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestPolygonsInTheSystemThatTheFileNames(t *testing.T) {
	const inMetres = "[[4000000, 3000000], [4300000, 3000000], [4000000, 3200000]]"
	laea, err := proj.Parse("EPSG:3035")
	if err != nil {
		t.Fatal(err)
	}
	projection, _ := laea.Projection()
	for ring, c := range map[string]struct {
		window sinusoidal.Window
		cells  float64
	}{
		inMetres:                      {sinusoidal.Window{Projection: projection, Cols: 50, Rows: 50, Left: 3.9e6, Top: 3.3e6, Width: 1e4, Height: 1e4, Metres: 1}, 300},
		"[[5, 45], [9, 45], [5, 48]]": {sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: 20, Rows: 20, Top: 60, Width: 1, Height: 1}, 6},
	} {
		regions, err := parse(t, `{"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3035"}}, "type": "Polygon", "coordinates": [`+ring+`]}`)
		if err != nil {
			t.Fatal(err)
		}
		if got := covered(regions, c.window); math.Abs(got/c.cells-1) > 1e-5 {
			t.Errorf("%s covers %g cells, not %g", ring, got, c.cells)
		}
	}
}

// The areas are shapely's: of the unary_union of each polygon's make_valid.
func TestOverlappingPolygonsCountOnce(t *testing.T) {
	const (
		basin  = "[[[0.3, 0.2], [7.6, 1.1], [6.2, 6.9], [1.4, 5.3]]]"
		part   = "[[[0.3, 0.2], [7.6, 1.1], [3.3, 3.7]]]"
		across = "[[[4.1, 0.1], [9.7, 4.4], [3.2, 8.8]], [[5, 3], [7.5, 4.5], [5, 6]]]"
		twist  = "[[[2.2, 2.1], [8.9, 7.3], [8.7, 2.6], [2.4, 7.7]]]"
	)
	for _, c := range []struct {
		polygons []string
		area     float64
	}{
		{[]string{basin, basin, basin}, 33.16},
		{[]string{basin, part}, 33.16},
		{[]string{basin, across}, 42.962503},
		{[]string{twist}, 16.860208},
		{[]string{basin, part, across, twist}, 47.053827},
	} {
		for _, properties := range []string{`{}`, `{"name": "one"}`} {
			var features []string
			for _, p := range c.polygons {
				features = append(features, `{"properties": `+properties+`, "geometry": {"type": "Polygon", "coordinates": `+p+`}}`)
			}
			regions, err := parse(t, `{"type": "FeatureCollection", "features": [`+strings.Join(features, ",")+`]}`)
			if err != nil {
				t.Fatal(err)
			}
			for _, cells := range []int{1, 4, 10, 37} {
				side := 10 / float64(cells)
				w := sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: cells, Rows: cells, Top: 10, Width: side, Height: side}
				if got := covered(regions, w) * side * side; math.Abs(got-c.area) > 1e-5 {
					t.Errorf("%v on %d cells: %v square degrees, not %v", c.polygons, cells, got, c.area)
				}
				if each, union := Cover(regions, w); len(each) == 1 && !slices.Equal(each[0], union) {
					t.Errorf("%v on %d cells: the only region is not the whole", c.polygons, cells)
				}
			}
		}
	}
}
