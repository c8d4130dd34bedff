"""A known sky, and frames of it that astropy places: frames.py FOLDER NAME..."""

import sys

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS

# The frames lie on the poles, across RA 0, and where three faces meet at the rim of a polar cap.
CENTRES = {"north": (10, 89.98), "south": (200, -89.99), "zero": (0.01, 3), "corner": (90, 41.8103), "rim": (30, -41.8103)}
SIDE, ARCSECONDS = 200, 4.0
STAR_OFFSET, STAR_SIGMA, STAR_PEAK = (23.3, -41.7), 2.5, 400


def wcs_of(name):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = ["RA---TAN", "DEC--TAN"], CENTRES[name], [(SIDE + 1) / 2] * 2
    turn = np.radians(20)
    wcs.wcs.cd = ARCSECONDS / 3600 * np.array([[-np.cos(turn), np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return wcs


def star_of(name):
    return wcs_of(name).pixel_to_world(*(SIDE / 2 + np.array(STAR_OFFSET)))


def truth(name, where):
    """Waves with no symmetry, which change by about 0.5 in a pixel, and one star."""
    x, y, z = where.icrs.cartesian.xyz.value
    away = where.separation(star_of(name)).arcsec / (STAR_SIGMA * ARCSECONDS)
    return 200 + 30 * np.sin(900 * x + 500 * y + 300 * z) + 20 * np.cos(700 * z - 1100 * y + 200 * x) + STAR_PEAK * np.exp(-away**2 / 2)


def inset(name, where):
    """How many pixels inside the frame a position is; negative outside."""
    x, y = wcs_of(name).world_to_pixel(where)
    near = where.separation(SkyCoord(*CENTRES[name], unit=units.deg)).deg < 45
    return np.where(near, SIDE / 2 - np.maximum(abs(x - (SIDE - 1) / 2), abs(y - (SIDE - 1) / 2)), -np.inf)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        wcs = wcs_of(name)
        y, x = np.mgrid[:SIDE, :SIDE]
        header = wcs.to_header()
        header.update(BUNIT="Jy/pixel", FILTER="J", EXPTIME=864.0)
        header["MJD-OBS"] = 51872.25
        fits.writeto(f"{sys.argv[1]}/{name}.fits", truth(name, wcs.pixel_to_world(x, y)).astype("f4"), header)
