"""Prints, for each map of a swath, the share of its cells that equal pyresample's. xarray and pyproj place the map."""

import sys

import numpy as np
import pyproj
import xarray
from pyhdf.SD import SD
from pyresample import geometry, kd_tree

for source, name, radius, path in zip(*[iter(sys.argv[1:])] * 4):
    file, ours = SD(source), xarray.open_dataset(path, decode_coords="all")
    lons, lats, stored = (file.select(key)[:].astype(float) for key in ("Longitude", "Latitude", name))
    low, high = file.select(name).attributes()["valid_range"]
    stored[(stored < low) | (stored > high)] = np.nan
    attributes = ours[name].crs.attrs
    crs = pyproj.CRS.from_wkt(attributes["crs_wkt"])
    by_cf = pyproj.CRS.from_cf({key: value for key, value in attributes.items() if key != "crs_wkt"})
    x, y = np.meshgrid(ours.x, ours.y)
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    again = pyproj.Transformer.from_crs(4326, by_cf, always_xy=True).transform(lon, lat)
    assert np.allclose(again[1], y, rtol=0, atol=1e-3) and (crs.is_geographic or np.allclose(again[0], x, rtol=0, atol=1e-3))
    cells = geometry.SwathDefinition((lon + 180) % 360 - 180, lat)
    want = kd_tree.resample_nearest(geometry.SwathDefinition(lons, lats), stored, cells, float(radius), fill_value=np.nan, reduce_data=False)
    got = ours[name].values
    either = np.isfinite(got) | np.isfinite(want)
    print((got == want)[either].mean(), either.sum())
