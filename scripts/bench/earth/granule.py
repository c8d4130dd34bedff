"""Prepare a full-size granule for the benchmark: granule.py REAL.hdf FOLDER.

The real MOD05 granules were taken at night, so their 1 km field is empty. FOLDER gets a copy with a
synthetic field in its place, and for the peer, which cannot interpolate geolocation, the position
of every 1 km pixel in lat.npy and lon.npy.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from pyhdf.SD import SD, SDC
from scipy.interpolate import CubicSpline

ROWS, COLS = 2030, 1354


def positions(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate unit vectors: by a spline across the track, and by a line within each scan."""
    lat, lon = np.radians(lat.astype(float)), np.radians(lon.astype(float))
    ties = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    wide = CubicSpline(2 + 5 * np.arange(lat.shape[1]), ties, axis=2)(np.arange(COLS))
    first, second = wide[:, 0::2, None], wide[:, 1::2, None]
    x, y, z = (first + (second - first) * (np.arange(10)[:, None] - 2) / 5).reshape(3, ROWS, COLS)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def main(real: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    file = SD(str(shutil.copyfile(real, folder / real.name)), SDC.WRITE)
    row, col = np.mgrid[:ROWS, :COLS]
    field = 2000 + 900 * np.sin(row / 90) * np.cos(col / 70) + np.random.default_rng(1).normal(0, 20, row.shape)
    file.select("Water_Vapor_Near_Infrared")[:] = field.astype(np.int16)
    lat, lon = positions(file.select("Latitude")[:], file.select("Longitude")[:])
    file.end()
    np.save(folder / "lon.npy", lon)
    np.save(folder / "lat.npy", lat)


main(Path(sys.argv[1]), Path(sys.argv[2]))
