package solve

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// The picture is constant along rows, and its right half is 40 levels too bright. So the answer is the left half plus 20.
const formatsPicture = `
import os, sys
import numpy as np
from PIL import Image
os.chdir(sys.argv[1])
labels = np.tile(np.arange(150) >= 75, (90, 1))
rgb = (np.arange(90)[:, None, None] * [1, 2, 0] + 10 + 40 * labels[..., None]).astype("u1")
grey, want = rgb[..., 0], np.broadcast_to(rgb[:, :1] + 20.0, rgb.shape)
alpha = np.full(grey.shape, 200, "u1")
alpha[:5] = 0
`

const saveFormats = formatsPicture + `
np.save("labels.npy", labels)
Image.fromarray(labels).save("labels.tif")
Image.fromarray(np.dstack([labels * 255, labels * 0, labels * 9]).astype("u1")).convert("P").save("labels.png")
for kind in "<i2 >u2 >f4 <f2 <f8 <i8".split():
    np.save(f"grey-{kind[1:]}.npy", grey.astype(kind))
np.save("rgb-fortran.npy", np.asfortranarray(rgb))
Image.fromarray(grey).save("grey.png")
Image.fromarray(grey.astype("u2")).save("grey-16.png")
Image.fromarray(grey.astype("f4")).save("grey-float.TIFF", compression="tiff_adobe_deflate")
Image.fromarray(rgb).save("rgb.png")
Image.fromarray(rgb).save("rgb-lzw.tif", compression="tiff_lzw")
Image.fromarray(np.dstack([rgb, alpha])).save("rgb-alpha.png")
`

const checkFormats = formatsPicture + `
for name in sys.argv[2:]:
    got = np.load(name) if name.endswith(".npy") else np.asarray(Image.open(name))
    rows, expected = slice(5 * ("alpha" in name), None), want if "rgb" in name else want[..., 0]
    if "alpha" in name and name.endswith(".npy"):
        assert np.isnan(got[:5]).all(), name
    elif "alpha" in name:
        assert (got[..., 3] == alpha).all(), name
        got = got[..., :3]
    assert got.dtype == ("f4" if name.endswith(".npy") or "float" in name else "u2" if "16" in name else "u1"), (name, got.dtype)
    assert got.shape == expected.shape and np.abs(got - expected)[rows].max() < 0.01, name
`

func TestFilesOfNumpyAndPillow(t *testing.T) {
	dir := t.TempDir()
	testkit.Python(t, saveFormats, dir)
	args := []string{dir}
	for i, job := range strings.Fields(`grey-i2.npy:npy grey-u2.npy:npy grey-f4.npy:npy grey-f2.npy:npy grey-f8.npy:npy grey-i8.npy:npy
		rgb-fortran.npy:png grey.png:png grey.png:tif grey-16.png:png grey-16.png:tif grey-float.TIFF:tiff
		rgb.png:npy rgb-lzw.tif:tif rgb-alpha.png:png rgb-alpha.png:tif rgb-alpha.png:npy`) {
		input, ending, _ := strings.Cut(job, ":")
		o := defaults(filepath.Join(dir, input))
		o.Labels, o.Output = filepath.Join(dir, "labels."+[]string{"npy", "png", "tif"}[i%3]), o.Pixels+"."+ending
		logOf(t, o)
		args = append(args, filepath.Base(o.Output))
	}
	testkit.Python(t, checkFormats, args...)
}
