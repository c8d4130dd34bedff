package frames

import (
	"encoding/json"
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

func TestFilesAsOtherProgramsWriteThem(t *testing.T) {
	dir := t.TempDir()
	var want map[string]struct{ RA, Dec float64 }
	if err := json.Unmarshal([]byte(testkit.Python(t, "import runpy; runpy.run_path('testdata/variants.py')", dir)), &want); err != nil || len(want) == 0 {
		t.Fatal(want, err)
	}
	for name, position := range want {
		file, err := NewOpener(t.TempDir(), false, 1).Open(filepath.Join(dir, name))
		if err != nil {
			t.Error(err)
			continue
		}
		m, sky, pixels := file.Images[0], make([]toast.Vec, 1), make([]float32, 2)
		m.ToSky([]reproject.Point{{X: 30, Y: 7}}, sky)
		if arcseconds := sky[0].Angle(toast.FromLonLat(position.RA, position.Dec)) * 180 / math.Pi * 3600; !(arcseconds < 0.1) { // astropy has a later model of precession
			t.Errorf("%s: off by %g arcseconds", name, arcseconds)
		}
		if err := m.ReadRect(image.Rect(30, 7, 32, 8), pixels); err != nil || pixels[0] != 310 || !planes.IsNaN(pixels[1]) || len(file.Images) != 1 {
			t.Errorf("%s: %d images, pixels %v, %v", name, len(file.Images), pixels, err)
		}
		file.Close()
	}
}
