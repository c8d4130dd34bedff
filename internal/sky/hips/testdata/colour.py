"""colour.py FRAME writes four patches of colour; colour.py FRAME SKY STRETCH compares what shows them with astropy's."""

import sys
from pathlib import Path

import numpy as np
from astropy import visualization
from astropy.io import fits
from PIL import Image

# Faint, middling, saturated in red, and with blue below black.
PATCHES = np.array([[16, 40, 7], [70, 60, 45], [900, 500, 60], [50, 200, 2]], dtype="f4")
LO, HI = np.array([10, 20, 5]), np.array([210, 420, 105])

if len(sys.argv) == 2:
    cube = PATCHES.T.reshape(3, 2, 2).repeat(100, axis=1).repeat(100, axis=2)
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 45.0, "CRVAL2": 10.0, "CRPIX1": 100.5, "CRPIX2": 100.5, "CD1_1": -0.01, "CD2_2": 0.01}
    fits.writeto(sys.argv[1], cube, fits.Header(cards))
    sys.exit()

sky, name = Path(sys.argv[2]), sys.argv[3]
red, green, blue = ((PATCHES - LO) / (HI - LO)).T[:, None]
if name == "lupton":
    # astropy's curve is 0.1 asinh(Q x / stretch) / asinh(0.1 Q), which for these two is asinh(20 x) / asinh(20).
    q = 10 * np.sinh(0.1 * np.arcsinh(20))
    want = 255 * visualization.make_lupton_rgb(red, green, blue, stretch=q / 20, Q=q, output_dtype=float)[0]
elif name == "each":
    curves = visualization.SqrtStretch(), visualization.AsinhStretch(1 / 4), visualization.LogStretch(1000)
    want = 255 * np.stack([curve(values[0].clip(0, 1)) for curve, values in zip(curves, (red, green, blue), strict=True)], axis=1)
else:
    want = 255 * (PATCHES - PATCHES.min(axis=0)) / np.ptp(PATCHES, axis=0)


def deepest(pattern):
    return max(sky.glob(pattern), key=lambda folder: int(folder.name.removeprefix("Norder")))


for folder in deepest("hips/Norder*"), deepest("pyramid/[0-9]*"), sky:
    for pattern, tolerance in [("cut.png", 1)] if folder == sky else [("*/*.png", 1), ("*/*.jpg", 3)]:
        pixels = np.concatenate([np.array(Image.open(path).convert("RGB")).reshape(-1, 3) for path in folder.glob(pattern)])
        pixels = pixels[pixels.max(axis=1) > 0]
        shares = [np.mean(abs(pixels - colour).max(axis=1) <= tolerance) for colour in want if colour.max() > 8]
        assert min(shares) > 0.16, (folder, pattern, want, shares)
