"""Print the share of a tile's cells that have the peer's value, and fail under 95%: agree.py TILE.nc.

The two interpolate geolocation differently, so cells that lie midway between pixels can differ.
"""

import sys

import netCDF4
import numpy as np

NAME = "Water_Vapor_Near_Infrared"
ours, theirs = netCDF4.Dataset(sys.argv[1])[NAME], netCDF4.Dataset("peer.nc")[NAME]
ours.set_auto_scale(False)
filled = ~np.ma.getmaskarray(ours[:])
share = (ours[:].data == theirs[:].data)[filled].mean()
print(f"{share:.1%} of {filled.sum():,} cells equal")
sys.exit(bool(share < 0.95))
