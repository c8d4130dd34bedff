package sky_test

import (
	"image"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

func TestEveryRealFileAloneLandsInItsPlace(t *testing.T) {
	points, root := testkit.Reference(t, "sky/wcs-points.csv"), testkit.Data(t, "sky")
	for _, path := range must(filepath.Glob(root + "/*/*.fits*")) {
		name := strings.TrimPrefix(path, root+"/")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, own := makeSky(t, 0, path), readFrame(t, path)
			back := cutout(t, dir, "--like", path)
			var before, after []float64
			onSky := directions(own, own.area)
			for i, value := range own.pixels {
				if math.IsNaN(float64(value) + onSky[i].X) {
					continue
				}
				if before, after = append(before, float64(value)), append(after, float64(back.pixels[i])); math.IsNaN(after[len(after)-1]) {
					before, after = before[:len(before)-1], after[:len(after)-1]
					if own.hasDataAround(image.Pt(i%own.area.Dx(), i/own.area.Dx()), onSky) {
						t.Fatalf("pixel %d, %d came back empty", i%own.area.Dx(), i/own.area.Dx())
					}
				}
			}
			// Resampling twice smooths stars and noise.
			if r := stat.Correlation(before, after, nil); !(r > 0.85) {
				t.Errorf("the round trip has a correlation of %g", r)
			}

			sky := must(manifest.Read(dir))
			for _, row := range points {
				p := image.Pt(int(row.Number("x")), int(row.Number("y")))
				if row["file"] != name || !own.hasDataAround(p, onSky) {
					continue
				}
				for _, level := range []int{0, sky.Level} {
					if pixel := shown(t, dir, toast.Grid{Level: level}, toast.FromLonLat(row.Number("ra_deg"), row.Number("dec_deg"))); pixel[3] != 255 {
						t.Errorf("level %d is empty where astropy puts pixel %v", level, p)
					}
				}
			}
		})
	}
}

func (f frame) hasDataAround(p image.Point, onSky []toast.Vec) bool {
	for i := range 25 {
		q := p.Add(image.Pt(i%5-2, i/5-2))
		if at := q.Y*f.area.Dx() + q.X; !q.In(f.area) || math.IsNaN(float64(f.pixels[at])+onSky[at].X) {
			return false
		}
	}
	return true
}

func TestAllSkyMapsLeaveNoLineWhereTheyWrap(t *testing.T) {
	for _, name := range []string{"408mhz.fits", "allsky_rosat.fits"} {
		dir := makeSky(t, 0, testkit.Data(t, "sky/wcs/"+name), "--level", "2")
		for i := range 16 {
			if !readTile(t, dir, toast.Tile{Level: 2, X: i % 4, Y: i / 4}).(interface{ Opaque() bool }).Opaque() {
				t.Errorf("%s: tile %d has holes", name, i)
			}
		}
	}
}
