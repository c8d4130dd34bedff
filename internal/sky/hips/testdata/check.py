"""Reads a HiPS of frames.py's sky with astropy-healpix, reproject and Pillow: check.py HIPS LO HI NAME..."""

import re
import sys
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import ICRS
from astropy.io import fits
from astropy.wcs import WCS
from astropy_healpix import HEALPix, uniq_to_level_ipix
from frames import ARCSECONDS, SIDE, inset, star_of, truth, wcs_of
from PIL import Image
from reproject.hips import hips_as_dask_array

from reproject import reproject_interp

root, lo, hi, names = Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]), sys.argv[4:]
properties = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in (root / "properties").read_text().splitlines())}
deepest = int(properties["hips_order"])
assert deepest == 7, "3.2 arcseconds is the first pixel within the frames' 4"

# The standard's layout: a picture's rows take the even bits of the NESTED index, and its columns the odd ones.
spread = sum((np.arange(512) >> bit & 1) << 2 * bit for bit in range(9))
NESTED = (spread[:, None] | spread[None, :] << 1)[::-1]


def path_of(order, index, extension="fits"):
    return root / f"Norder{order}/Dir{index // 10000 * 10000}/Npix{index}.{extension}"


def indexes_of(order):
    return sorted(int(re.sub(r"\D", "", path.name)) for path in root.glob(f"Norder{order}/Dir*/Npix*.fits"))


def nested(order, index):
    """A tile's values in the order of their indexes."""
    values = np.full(512 * 512, np.nan)
    if path_of(order, index).exists():
        values[NESTED] = fits.getdata(path_of(order, index))
    return values


def mean_of(values, count):
    groups = values.reshape(-1, count)
    with np.errstate(invalid="ignore"):
        return np.nansum(groups, axis=1) / np.isfinite(groups).sum(axis=1)


def check_pictures(values, path):
    want = 255 * np.nan_to_num((values[::-1] - lo) / (hi - lo)).clip(0, 1)
    png = np.array(Image.open(path.with_suffix(".png")).convert("RGBA"))
    assert abs(png[..., 0] - want).max() < 0.51, path
    assert np.array_equal(png[..., 3] == 255, np.isfinite(values[::-1])), path
    assert abs(np.array(Image.open(path.with_suffix(".jpg"))) - want).mean() < 0.5, path


def check_deepest():
    cells = HEALPix(nside=512 << deepest, order="nested", frame=ICRS())
    worst, filled, blocks, flux, extremes = 0.0, 0, set(), 0.0, []
    for index in indexes_of(deepest):
        values, header = fits.getdata(path_of(deepest, index), header=True)
        has_data = np.isfinite(values)
        assert has_data.any(), f"tile {index} is empty"
        where = cells.healpix_to_skycoord(index * 512 * 512 + NESTED[has_data])
        name = max(names, key=lambda name: inset(name, where[:1])[0])
        depth = inset(name, where)
        assert depth.min() > -1.5, f"tile {index} has data outside the frames"
        away_from_star = where.separation(star_of(name)).arcsec > 50
        worst = max(worst, abs(values[has_data] - truth(name, where))[(depth > 4) & away_from_star].max(initial=0))
        extremes += [np.nanmin(values), np.nanmax(values)]
        filled += (depth > 1).sum()
        blocks |= set(index * 64 + np.unique(NESTED[has_data] >> 12))
        flux += header["FLUXFACT"] * values[has_data][depth > 10].sum(dtype="f8")
        assert header["FLUXUNIT"] == "Jy/pixel" and "BUNIT" not in header
        y, x = np.nonzero(has_data)
        assert WCS(header).pixel_to_world(x[::97], y[::97]).separation(where[::97]).arcsec.max() < 1e-3, f"the WCS of tile {index}"
    assert worst < 0.02, f"a value is off by {worst}"
    assert np.array(properties["hips_data_range"].split(), "f4").tolist() == [min(extremes), max(extremes)]
    per_input_pixel = (ARCSECONDS * units.arcsec) ** 2 / cells.pixel_area.to(units.arcsec**2)
    assert abs(filled / per_input_pixel / (len(names) * (SIDE - 2) ** 2) - 1) < 1e-3, "the frames are not all there"
    y, x = np.mgrid[10 : SIDE - 10, 10 : SIDE - 10]
    assert abs(flux / sum(truth(name, wcs_of(name).pixel_to_world(x, y)).sum() for name in names) - 1) < 1e-3, "flux"
    print(f"deepest order: worst error {worst:.4f}")
    return blocks


def check_coverage(blocks):
    table = fits.open(root / "Moc.fits")[1]
    orders, indexes = uniq_to_level_ipix(table.data["UNIQ"].astype("i8"))
    finest = table.header["MOCORD_S"]
    listed = [cell for order, index in zip(orders, indexes, strict=True) for cell in range(index << 2 * int(finest - order), index + 1 << 2 * int(finest - order))]
    assert finest == deepest + 3 and sorted(listed) == sorted(blocks), "the MOC"
    assert np.isclose(float(properties["moc_sky_fraction"]), len(blocks) / (12 * 4**finest), rtol=1e-5, atol=0)


def check_hierarchy():
    for order in range(deepest + 1):
        for index in indexes_of(order):
            check_pictures(fits.getdata(path_of(order, index)), path_of(order, index))
            if order < deepest:
                want = mean_of(np.concatenate([nested(order + 1, 4 * index + i) for i in range(4)]), 4)
                np.testing.assert_allclose(nested(order, index), want, rtol=1e-6)
        assert order == 0 or indexes_of(order - 1) == sorted({index // 4 for index in indexes_of(order)})


def check_allsky():
    sheet = fits.getdata(root / "Norder3/Allsky.fits")
    check_pictures(sheet, root / "Norder3/Allsky")
    want = np.full((29 * 64, 27 * 64), np.nan)
    for index in indexes_of(3):
        thumbnail = mean_of(mean_of(mean_of(nested(3, index), 4), 4), 4)[NESTED[::-1][:64, :64]]
        want[index // 27 * 64 :, index % 27 * 64 :][:64, :64] = thumbnail
    np.testing.assert_allclose(sheet[::-1], want, rtol=1e-6)


def check_reproject():
    """reproject.hips brings the HiPS back to each frame, a tile at a time, which is coarser on the tiles' rims."""
    array, wcs = hips_as_dask_array(root)
    y, x = np.mgrid[:SIDE, :SIDE]
    for name in names:
        where = wcs_of(name).pixel_to_world(x, y)
        column, row = wcs.world_to_pixel(where)
        back = np.full((SIDE, SIDE), np.nan)
        for j, i in set(zip((row.ravel() + 0.5).astype(int) // 512, (column.ravel() + 0.5).astype(int) // 512, strict=True)):
            window = np.s_[512 * j : 512 * j + 512, 512 * i : 512 * i + 512]
            part, _ = reproject_interp((array[window].compute(), wcs[window]), wcs_of(name), shape_out=(SIDE, SIDE), roundtrip_coords=False)
            back = np.where(np.isnan(back), part, back)
        inside, away = inset(name, where) > 4, where.separation(star_of(name)).arcsec
        error = abs(back - truth(name, where))[inside & (away > 50)]
        assert np.percentile(error, 95) < 0.01 and error.max() < 0.6, (name, error.max())
        light = np.where(away < 40, back - truth(name, where) + 400 * np.exp(-((away / 10) ** 2) / 2), 0)
        miss = wcs_of(name).pixel_to_world((light * x).sum() / light.sum(), (light * y).sum() / light.sum()).separation(star_of(name)).arcsec
        assert miss < 0.05, f"the star of {name} is {miss} arcseconds off"
        print(f"reproject.hips, {name}: 95% within {np.percentile(error, 95):.4f}, all within {error.max():.3f}, star {miss:.3f} arcseconds off")


check_coverage(check_deepest())
check_hierarchy()
check_allsky()
check_reproject()
