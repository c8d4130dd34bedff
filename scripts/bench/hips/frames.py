"""frames.py FOLDER writes 100 synthetic frames like 2MASS's: 512 x 1024 pixels of 1 arcsecond, overlapping by a tenth."""

import sys

import numpy as np
from astropy.io import fits
from scipy.ndimage import gaussian_filter

WIDTH, HEIGHT, COLUMNS, ROWS = 512, 1024, 10, 10
STEP_X, STEP_Y = 460, 920

random = np.random.default_rng(1)
shape = (STEP_Y * (ROWS - 1) + HEIGHT, STEP_X * (COLUMNS - 1) + WIDTH)
stars = np.zeros(shape, "f4")
stars.flat[random.integers(stars.size, size=20000)] = 300 * (1 + random.pareto(1.2, 20000))
y, x = np.ogrid[: shape[0], : shape[1]]
sky = gaussian_filter(stars, 1.3) + 10 * np.sin(x / 900) * np.cos(y / 1300)

for row in range(ROWS):
    for column in range(COLUMNS):
        left, bottom = column * STEP_X, row * STEP_Y
        pixels = sky[bottom : bottom + HEIGHT, left : left + WIDTH] + random.normal(random.uniform(80, 120), 1, (HEIGHT, WIDTH))
        header = fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 83.8, "CRVAL2": -5.4, "CDELT1": -1 / 3600, "CDELT2": 1 / 3600,
                              "CRPIX1": shape[1] / 2 - left, "CRPIX2": shape[0] / 2 - bottom, "MAGZP": 20.9})
        fits.writeto(f"{sys.argv[1]}/{row}{column}.fits", pixels.astype("f4"), header, overwrite=True)
