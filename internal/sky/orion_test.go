package sky_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestOrion(t *testing.T) {
	folder := testkit.Data(t, "sky/2mass")
	dir := makeSky(t, 3, folder, "--level", "12")

	t.Run("has no seams and keeps its nebula", func(t *testing.T) {
		args := []string{filepath.Join(testkit.Root(), "scripts/bench/sky/seams.py"), testkit.Binary(t), dir}
		out := testkit.Finish(t, exec.Command(testkit.Peer(t, "python"), append(args, must(filepath.Glob(folder+"/*.fits"))...)...)).Expect(t, 0).Stdout
		var step, span float64
		if _, err := fmt.Sscanf(out, "step %g, span %g", &step, &span); err != nil || !(step <= 0.27 && span <= 1.2) {
			t.Errorf("%s: want a step of at most 0.27 and a span of at most 1.2", out)
		}
	})

	t.Run("keeps the fluxes of the stars in its overlaps", func(t *testing.T) {
		out := testkit.Python(t, `
import glob, subprocess, sys, numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.ndimage import maximum_filter
binary, sky, folder, cut = sys.argv[1:]
frames = {path: (WCS(fits.getheader(path)), fits.getdata(path)) for path in glob.glob(folder + "/*.fits")}
inside = lambda x, y: 16 < x < 495 and 16 < y < 1007
def aperture(pixels, x, y):
    rows, columns = np.mgrid[int(y) - 14 : int(y) + 15, int(x) - 14 : int(x) + 15]
    stamp, radius = pixels[rows, columns], np.hypot(columns - x, rows - y)
    return ((stamp - np.median(stamp[abs(radius - 12) < 2])) * np.clip(7.5 - radius, 0, 1)).sum()
errors = []
for path, (own, pixels) in frames.items():
    subprocess.run([binary, "cutout", "-q", sky, "--like", path, "-o", cut], check=True)
    for y, x in zip(*np.nonzero((pixels == maximum_filter(pixels, 15)) & (pixels > np.nanmedian(pixels) + 300))):
        places = [(other, *wcs.world_to_pixel_values(*own.pixel_to_world_values(x, y))) for wcs, other in frames.values()]
        fluxes = [aperture(*place) for place in places if inside(*place[1:])]
        if inside(x, y) and len(fluxes) > 1:
            errors.append(abs(aperture(fits.getdata(cut), x, y) / np.mean(fluxes) - 1))
print(np.isfinite(errors).sum(), *np.nanpercentile(errors, [50, 90]))`, testkit.Binary(t), dir, folder, filepath.Join(t.TempDir(), "cut.fits"))
		var stars, median, tail float64
		t.Log(out)
		if _, err := fmt.Sscan(out, &stars, &median, &tail); err != nil || stars < 20 || !(tail < 0.01) {
			t.Errorf("%s: want nine tenths of at least 20 stars within 1%% of the frames' mean flux", out)
		}
	})

	t.Run("has the same bytes however it is run", func(t *testing.T) {
		for _, ranks := range []int{1, 2, 7} {
			testkit.SameFiles(t, dir, makeSky(t, ranks, folder, "--level", "12"), results...)
		}
		t.Setenv("TERASWEEP_SIMD", "off")
		testkit.SameFiles(t, dir, makeSky(t, 0, folder, "--level", "12", "--threads", "3"), results...)
	})

	t.Run("opens in toasty and zarr", func(t *testing.T) {
		out := testkit.Python(t, `
import sys, numpy as np, zarr
from toasty import pyramid, toast
from wwt_data_formats.folder import Folder
run = sys.argv[1]
imageset = Folder.from_file(run + "/pyramid/index_rel.wtml").children[0]
tiles = pyramid.PyramidIO(run + "/pyramid", default_format="png")
def shown(level, ra, dec):
    tile, x, y = toast.toast_pixel_for_point(level, np.radians(dec), np.radians(ra))
    return tile.pos, int(round(x)), int(round(y)), np.ravel(tiles.read_image(tile.pos).asarray()[int(round(y)), int(round(x))])[0]
pos, x, y, trapezium = shown(12, 83.8186, -5.3897)
top = tiles.read_image(pyramid.Pos(0, 0, 0)).asarray()
print(imageset.projection.value, imageset.tile_levels, trapezium, shown(12, 84.05, -5.2)[3] < 60, int((top[..., 3] > 0).sum()) in (1, 2, 3, 4))
store = zarr.open_group(run + "/stitch.zarr", mode="r")
row, column = pos.y * 256 + y, pos.x * 256 + x
print(store["pixels"].shape, store["pixels"][row, column] > 500, store["labels"][row, column] > 0, store["pixels"][5, 5], store["labels"][5, 5])`, dir)
		if want := "Toast 12 255 True True\n(524288, 2097152) True True nan 0"; !strings.HasSuffix(out, want+"\n") {
			t.Errorf("got\n%swant\n%s", out, want)
		}
	})
}
