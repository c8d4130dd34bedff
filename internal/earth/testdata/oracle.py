"""Checks tiles against their sources, which it reads, unpacks and searches by itself."""

import json
import re
import sys
from pathlib import Path

import netCDF4
import numpy as np
from pyhdf.SD import SD
from scipy.spatial import KDTree

R, RADIUS = 6371007.181, 8000


def read(path, name, raw=False):
    """netCDF4 applies the CF rules. For HDF4, only fill values and valid ranges are applied."""
    if path.endswith(".nc"):
        return np.ma.filled(netCDF4.Dataset(path)[name][:].astype(float), np.nan).squeeze()
    dataset = SD(path).select(name)
    stored, attributes = dataset[:].astype(float), dataset.attributes()
    if not raw:
        low, high = attributes["valid_range"]
        stored[(stored == attributes["_FillValue"]) | (stored < low) | (stored > high)] = np.nan
    return stored


def vectors(lat, lon):
    lat, lon = np.radians(lat), np.radians(lon)
    return R * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def locate(kind, path, shape, x, y, lat, lon):
    """Each cell's pixel, counted by rows, or -1."""
    if kind == "swath":
        names = ("lat", "lon") if path.endswith(".nc") else ("Latitude", "Longitude")
        points = vectors(*(read(path, name).ravel() for name in names))
        known = np.flatnonzero(np.isfinite(points).all(1))
        tree = KDTree(points[known], balanced_tree=False)
        return np.append(known, -1)[tree.query(vectors(lat, lon), distance_upper_bound=RADIUS)[1]]
    if kind == "grid":
        names = ("latitude", "longitude") if "era5" in path else ("lat", "lon")
        lats, lons = (read(path, name) for name in names)
        row, col = abs(lat[..., None] - lats).argmin(-1), abs((lon[..., None] - lons + 180) % 360 - 180).argmin(-1)
        return row * shape[1] + col
    corners = re.search(r"UpperLeftPointMtrs=\((.*),(.*)\)\s+LowerRightMtrs=\((.*),(.*)\)", SD(path).attributes()["StructMetadata.0"])
    left, top, right, bottom = map(float, corners.groups())
    row = np.floor((top - y) / (top - bottom) * shape[0] + 1e-5).astype(int)
    col = np.floor((x - left) / (right - left) * shape[1] + 1e-5).astype(int)
    return np.where((row >= 0) & (row < shape[0]) & (col >= 0) & (col < shape[1]), row * shape[1] + col, -1)


for case in json.loads(sys.argv[1]):
    raw = stored = read(case["source"], case["name"], raw=case["rule"] == "raw")
    physical, valid, wrong = eval(case["rule"]), 0, 0
    pixels = physical.reshape(*physical.shape[:-2], -1)
    for tile in map(str, Path(case["out"]).glob("*/*/*.nc")):
        got = read(tile, case["name"].replace(" ", "_"))
        x, y = np.meshgrid(read(tile, "x"), read(tile, "y"))
        lat, lon = np.degrees(y / R), np.degrees(x / R / np.cos(y / R))
        index = locate(case["kind"], case["source"], physical.shape[-2:], x, y, lat, lon)
        want = np.where((index >= 0) & (abs(lon) <= 180), pixels[..., index], np.nan)
        valid += np.isfinite(want).sum()
        wrong += (~np.isclose(got, want, rtol=1e-6, atol=1e-6, equal_nan=True)).sum()
    print(Path(case["source"]).name, case["name"], valid, "values,", wrong, "wrong", flush=True)
    assert valid > 0 and wrong <= valid // 2000, case  # a cell within a metre of a tie may go either way
