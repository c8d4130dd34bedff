package sky_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/terasweep/terasweep/internal/sky"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

// storedSky is a copy of the fixture: threeShots at level 3.
func storedSky(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "sky")
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(testkit.Root(), "testdata/formats/sky-v1"))))
	return dir
}

func TestSkyOfVersion1Opens(t *testing.T) {
	dir := storedSky(t)
	if span := cutout(t, dir, "--center", "41.5,21", "--size", "2").errorSpan(); !(span < 1) {
		t.Errorf("the departure from the true sky spans %g", span)
	}
	if tile := must(must(sky.OpenBefore(dir))(toast.Tile{})); !bytes.HasPrefix(tile, []byte("\x89PNG")) {
		t.Error("the top of the overview is no picture")
	}
	testkit.Run(t, 0, "pyramid", dir, "--stretch", "log").Expect(t, 0)
}

func TestNewerSkyIsRefused(t *testing.T) {
	for _, name := range []string{"stitch.json", "stitch.zarr/zarr.json"} {
		dir := storedSky(t)
		path := filepath.Join(dir, name)
		check(t, os.WriteFile(path, regexp.MustCompile(`"version": ?1`).ReplaceAll(must(os.ReadFile(path)), []byte(`"version":9`)), 0o666))
		testkit.Run(t, 0, "pyramid", dir).Expect(t, 2, name, "format version 9", "upgrade")
	}
}
