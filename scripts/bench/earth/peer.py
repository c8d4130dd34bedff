"""One granule to one tile with pyresample: peer.py FOLDER TILE RADIUS. It writes peer.nc, and prints
the CPU seconds of the resampling call alone."""

import sys
import time
from pathlib import Path

import netCDF4
import numpy as np
from pyhdf.SD import SD
from pyresample import geometry, kd_tree

SIZE, WIDTH, FILL, NAME = 1200, 20015109.354 / 18, -9999, "Water_Vapor_Near_Infrared"


def main(folder: Path, tile: str, radius: float) -> None:
    h, v = int(tile[1:3]), int(tile[4:6])
    stored = SD(str(next(folder.glob("*.hdf")))).select(NAME)[:]
    swath = geometry.SwathDefinition(np.load(folder / "lon.npy"), np.load(folder / "lat.npy"))
    extent = ((h - 18) * WIDTH, (8 - v) * WIDTH, (h - 17) * WIDTH, (9 - v) * WIDTH)
    area = geometry.AreaDefinition(tile, tile, tile, "+proj=sinu +R=6371007.181", SIZE, SIZE, extent)
    began = time.process_time()
    cells = kd_tree.resample_nearest(swath, stored, area, radius, fill_value=FILL)
    print(time.process_time() - began)
    with netCDF4.Dataset("peer.nc", "w") as out:
        out.createDimension("y", SIZE)
        out.createDimension("x", SIZE)
        out.createVariable(NAME, "i2", ("y", "x"), fill_value=FILL, zlib=True, complevel=1)[:] = cells


main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
