package frames

import (
	"math"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

func TestPositionsMatchAstropy(t *testing.T) {
	opener := NewOpener(t.TempDir(), false, 1)
	open := map[string]*File{}
	for _, row := range testkit.Reference(t, "sky/wcs-points.csv") {
		name := row["file"]
		if open[name] == nil {
			f, err := opener.Open(testkit.Data(t, "sky/"+name))
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if len(f.Images) != 1 {
				t.Fatalf("%s has %d sky images, want 1", name, len(f.Images))
			}
			if _, err := f.Images[0].Verify(); err != nil {
				t.Error(name, err)
			}
			open[name] = f
		}
		m := open[name].Images[0]
		want := reproject.Point{X: row.Number("x"), Y: row.Number("y")}
		width, height := m.Size()
		if strings.HasPrefix(name, "avm/") {
			// PyAVM zooms about FITS pixel 0, half a pixel of the original outside the picture's corner.
			const shift = (1 - 320.0/16877) / 2
			want = reproject.Point{X: want.X + shift, Y: float64(height-1) - (want.Y + shift)}
		}
		sky, pixels := make([]toast.Vec, 1), make([]reproject.Point, 2)
		m.ToSky([]reproject.Point{want}, sky)
		m.ToPixels([]toast.Vec{toast.FromLonLat(row.Number("ra_deg"), row.Number("dec_deg")), sky[0]}, pixels)
		for i, got := range pixels {
			if miss := math.Hypot(math.Remainder(got.X-want.X, float64(width)), got.Y-want.Y); !(miss < 0.01) {
				t.Errorf("%s %v, check %d: off by %g pixels", name, want, i, miss)
			}
		}
	}
}
