"""Compares a colour picture's stars with astropy's alignment of the two plates: RED BLUE PICTURE.

Prints the number of stars, and in pixels the largest and the mean error of their blue-to-red offsets,
the error of the picture's AVM position, and the offset that the plates' own grids would have left.
"""

import sys
import warnings

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from PIL import Image
from pyavm import AVM
from scipy import ndimage

warnings.simplefilter("ignore")


def plate(path):
    with fits.open(path) as hdus:
        hdus[0].header.remove("SKEW")
        return hdus[0].data.astype(float), WCS(hdus[0].header)


def centroid(pixels, at):
    left, bottom = np.round(at).astype(int) - 12
    cut = pixels[bottom : bottom + 25, left : left + 25]
    y, x = np.mgrid[bottom : bottom + 25, left : left + 25]
    for _ in range(40):
        weights = (cut - np.median(cut)) * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / (2 * 2.5**2))
        at = np.array([(weights * x).sum(), (weights * y).sum()]) / weights.sum()
    return at


def carry(at, source, target):
    return target.all_world2pix(source.all_pix2world([at], 0), 0)[0]


(red, red_wcs), (blue, blue_wcs) = plate(sys.argv[1]), plate(sys.argv[2])
picture = np.asarray(Image.open(sys.argv[3]), float)[::-1]
tags = AVM.from_image(sys.argv[3]).to_wcs()

smooth = ndimage.gaussian_filter(red, 1.5)
height = smooth - ndimage.grey_opening(smooth, 21)
stars = (smooth == ndimage.maximum_filter(smooth, 21)) & (height > 3500) & (red < 18000) & (smooth - height < 4500)
errors, misplaced, unaligned = [], [], []
for y, x in np.argwhere(stars[20:-20, 20:-20]) + 20:
    on_red = centroid(red, np.array([x, y], float))
    on_blue = centroid(blue, carry(on_red, red_wcs, blue_wcs))
    expected = carry(on_blue, blue_wcs, red_wcs) - on_red
    shown = centroid(picture[..., 0], on_red)
    errors.append(np.hypot(*(centroid(picture[..., 2], on_red) - shown - expected)))
    misplaced.append(np.hypot(*(carry(shown, tags, red_wcs) - on_red)))
    unaligned.append(np.hypot(*(on_blue - on_red - expected)))
print(len(errors), max(errors), np.mean(errors), max(misplaced), max(unaligned))
