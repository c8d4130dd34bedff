package viewer_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// toastyPlanet makes a blue globe with a red spot at 40 E, 25 N, and no manifest.
const toastyPlanet = `
import sys
import numpy as np
from PIL import Image
from toasty.cli import entrypoint
lat, lon = np.mgrid[89.75:-90:-0.5, -179.75:180:0.5]
globe = np.full((360, 720, 3), (20, 40, 90), "u1")
globe[np.hypot(lat - 25, lon - 40) < 3] = 255, 0, 0
Image.fromarray(globe).save(sys.argv[1] + ".png")
entrypoint(["tile-allsky", "--projection", "plate-carree-planet", "--outdir", sys.argv[1], "-j1", sys.argv[1] + ".png", "1"])
entrypoint(["cascade", "-j1", "--start", "1", sys.argv[1]])
`

func TestAGlobeMadeByToasty(t *testing.T) {
	needEngine(t)
	dir := filepath.Join(t.TempDir(), "globe")
	testkit.Python(t, toastyPlanet, dir)
	p := openPage(t, dir)

	t.Run("go-to finds the spot", func(t *testing.T) {
		p.goTo("25 N, 40 E")
		x, y, count := centroid(p.picture(), 100, func(r, g, _ uint32) bool { return r > 128 && g < 60 })
		if count < 100 || math.Hypot(x, y) > 1 {
			t.Errorf("%d red pixels around (%.1f, %.1f) from the centre", count, x, y)
		}
		if readout := p.text("readout"); !strings.Contains(readout, "40.00000°  +25.00000°") {
			t.Errorf("the coordinates read %q", readout)
		}
	})
	t.Run("nonsense is named", func(t *testing.T) {
		p.goTo("<b>Atlantis")
		if complaint := p.text("complaint"); !strings.Contains(complaint, "“<b>Atlantis” is neither") {
			t.Errorf("the page said %q", complaint)
		}
	})
	t.Run("positions as people type them", func(t *testing.T) { checkTypedPositions(t, p) })
	p.checkSelfContained()
}

func checkTypedPositions(t *testing.T, p page) {
	orion, nowhere := []float64{83.82208, -5.39111}, []float64(nil)
	for _, c := range []struct {
		text   string
		planet bool
		want   []float64
	}{
		{"05:35:17.3 -05:23:28", false, orion},
		{"05 35 17.3 −05 23 28", false, orion},
		{"5h35m17.3s -5d23m28s", false, orion},
		{"5H 35M 17.3S, -5° 23′ 28″", false, orion},
		{"83°49'19.5\" -5°23'28\"", false, orion},
		{" 83.82208,-5.39111 ", false, orion},
		{"83,82208 -5,39111", false, orion},
		{"83,82208; -5,39111", false, orion},
		{"00:00:24 -00:30:00", false, []float64{0.1, -0.5}},
		{"12 30 00 45 15 00", false, []float64{187.5, 45.25}},
		{"10 20", false, []float64{10, 20}},
		{"-10,20", false, []float64{350, 20}},
		{"G 0 0", false, []float64{266.40499, -28.93617}}, // the IAU's galactic origin in J2000
		{"48.1N 11.6W", true, []float64{348.4, 48.1}},
		{"-70:30 -33:15", true, []float64{289.5, -33.25}},
		{"10 95", false, nowhere},
		{"25:00:00 +10:00:00", false, nowhere},
		{"05:61:00 +10:00:00", false, nowhere},
		{"10 20 30", false, nowhere},
		{"10 N 20 N", true, nowhere},
	} {
		var got []float64
		p.Eval(fmt.Sprintf(`import("./viewer/angles.js").then(m => m.parsePosition(%q, %t)).then(p => p ? [p.lon, p.lat] : [])`, c.text, c.planet), &got)
		if len(got) != len(c.want) || len(got) > 0 && math.Hypot(got[0]-c.want[0], got[1]-c.want[1]) > 2e-5 {
			t.Errorf("%q reads as %v, want %v", c.text, got, c.want)
		}
	}
}
