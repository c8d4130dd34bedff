"""Writes a folder for each way in which archives deliver a known sky, with the cutout that it must give.

NAME/in holds the inputs. NAME/want.fits has the right pixels, NaN where there is no data, and the right BUNIT.
NAME/refusal.txt instead holds words that the refusal must have.
"""

import sys
from pathlib import Path

import numpy as np
from astropy import units as u
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable
from PIL import Image

SIDE = 96
random = np.random.default_rng(1)
rows, columns = np.mgrid[:SIDE, :SIDE]
hole = (abs(columns - 30) < 9) & (abs(rows - 40) < 9)
other = (abs(columns - 70) < 9) & (abs(rows - 60) < 9)
SIP = {"A_ORDER": 2, "B_ORDER": 2, "A_2_0": 2e-3, "B_0_2": 2e-3}
TAN_SIP = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP"} | SIP


def grid(shift=0, arcsec=1.0, **cards):
    place = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30.0, "CRVAL2": 0.0, "CRPIX1": 48.5 - shift, "CRPIX2": 48.5}
    return fits.Header(place | {"CD1_1": -arcsec / 3600, "CD2_2": arcsec / 3600} | cards)


def sky(wcs=None, noise=0.1):
    """The true sky, where astropy puts the pixels."""
    wcs = wcs if isinstance(wcs, WCS) else WCS(wcs or grid())
    ra, dec = wcs.all_pix2world(columns, rows, 0)
    return (100 + 20 * np.sin((ra - 30) * 360) * np.cos(dec * 400) + random.normal(0, noise, ra.shape)).astype("f4")


def case(name, want, header=None, **files):
    """Files are given by their names, with __ for a dot."""
    folder = Path(sys.argv[1], name)
    (folder / "in").mkdir(parents=True)
    for stem, content in files.items():
        path = folder / "in" / stem.replace("__", ".")
        if isinstance(content, str):
            path.write_text(content)
        elif isinstance(content, Image.Image):
            content.save(path)
        elif isinstance(content, tuple):
            fits.writeto(f"{path}.fits", *content)
        else:
            first = [] if isinstance(content[0], fits.PrimaryHDU) else [fits.PrimaryHDU()]
            fits.HDUList(first + list(content)).writeto(f"{path}.fits")
    if isinstance(want, str):
        (folder / "refusal.txt").write_text(want)
    else:
        fits.writeto(folder / "want.fits", want.astype("f4"), header or grid())


def primary(**cards):
    return fits.PrimaryHDU(header=fits.Header(cards))


def hdu(name, data, header=None, ver=None):
    return fits.ImageHDU(data, header, name, ver=ver)


def flags(bad, harmless, dtype="i4"):
    return (hole * bad + other * harmless).astype(dtype)


true = sky(noise=0)
holed = np.where(hole, np.nan, true)
spoilt = np.where(hole, 5000, sky()).astype("f4")
ones = np.ones_like(true)

# What is sky, and what is no data.
case("errors-first", true, a=[hdu("ERR", ones, grid()), hdu("odd", ones, grid()), hdu("SCI", sky(), grid())])
wide = grid(arcsec=2)
chips = np.where(((columns - 24) // 48 == 0) & ((rows - 24) // 48 == 0), sky(wide, 0), np.nan)
case("dead-chip", chips, wide, a=[hdu("A", sky(), grid()), hdu("B", ones * 7, grid(60))], b=(ones * 0, grid(-60)))
case("hst", holed, a=[primary(TELESCOP="HST"), hdu("DQ", flags(0, 4096, "i2"), ver=2), hdu("SCI", spoilt, grid(), 1),
                      hdu("DQ", flags(4096, 64, "i2"), ver=1), hdu("SCI", sky(grid(300)), grid(300), 2)])
for name, kind in ("jwst", fits.ImageHDU), ("jwst-packed", fits.CompImageHDU):
    case(name, holed, a=[primary(TELESCOP="JWST"), hdu("SCI", spoilt, grid()), hdu("VAR_POISSON", ones, grid(1)),
                         kind(flags(2**30 + 1, 2**30 + 4), name="DQ")])
planes = fits.Header({"MP_BAD": 0, "MP_DETECTED": 5, "MP_NO_DATA": 8})
case("lsst", holed, a=[hdu("IMAGE", spoilt, grid()), hdu("MASK", flags(256, 32), planes), hdu("VARIANCE", ones, grid())])
case("mask-of-good-pixels", true, a=[hdu("SCI", sky(), grid()), hdu("MASK", ones.astype("u1"))])
case("decam", holed, c4d_ood_r=(flags(3, 0), grid(PRODTYPE="dqmask")), c4d_ooi_r=(spoilt, grid()), c4d_oow_r=(ones, grid()))
case("swarp", holed, coadd=(spoilt, grid()), coadd__weight=(ones * ~hole, grid()))
case("wise", holed, w1_cov_3=(ones * ~hole, grid()), w1_int_3=(spoilt, grid()), w1_unc_3=(ones, grid()))
case("ztf", holed, z_mskimg=(flags(256, 2050, "i2"), grid()), z_sciimg=(spoilt, grid()))
case("typed-mask", true, a=(flags(1, 0), grid(PRODTYPE="dqmask")), b=(sky(), grid()))
case("unlabelled", true, a=(ones, grid()), bad_pixel_mask=(flags(1, 0), grid()), m31=(sky(), grid()))
case("only-a-mask", "calls it a mask", a=(flags(1, 0), grid(PRODTYPE="dqmask")))
case("previews", true, a=(sky(), grid()), a__jpg=Image.new("L", (50, 50)), all__png=Image.new("L", (64, 32)), b__png=Image.new("L", (9, 9)))
case("saturated", holed, a=(spoilt, grid(SATURATE=4000)))
case("overscan", np.where(columns < 20, np.nan, true), a=(np.where(columns < 20, 3, sky()), grid(DATASEC="[21:96,1:96]")))
case("stale-section", true, a=(sky(), grid(DATASEC="[21:2068,1:4096]")))
case("zeros", holed, a=(sky() * ~hole, grid()))
around_zero = random.normal(0, 0.1, true.shape).astype("f4")
case("zeros-in-subtracted-sky", np.where(hole, np.nan, 0), a=(around_zero * ~hole, grid()))
sparse = random.poisson(0.05, true.shape) * (0.1 + columns / 1e4)
case("photons", ones * 0, a=(sparse.astype("f4"), grid()))
asinh = np.arcsinh((sky() - 90) / (2 * 5)) * 2.5 / np.log(10)
gpc1 = {"HIERARCH FPA.FILTER": "g.00000"}
case("pan-starrs", true, a=(asinh, grid(BSOFTEN=5.0, BOFFSET=90.0, **gpc1)), a__wt=(ones, grid(**gpc1)), a__mask=(flags(16384, 0), grid(**gpc1)))


# Scales: the second image holds the same sky, in values that are the given times as large.
def scales(name, first, second, times, arcsec=1.0):
    beside = grid(48 / arcsec, arcsec, **second)
    want = grid(24, **{key: value for key, value in first.items() if key == "BUNIT"})
    case(name, sky(want, 0), want, a=(sky(), grid(**first)), b=(sky(beside) * np.float32(times), beside))


pixel = (1 * u.arcsec) ** 2
beam = {"BMAJ": 0.002, "BMIN": 0.001}
beam_area = np.pi / (4 * np.log(2)) * 0.002 * 0.001 * u.deg**2
scales("exposures", {"BUNIT": "ADU", "EXPTIME": 30}, {"BUNIT": "adu", "EXPTIME": 300}, 10)
scales("rates", {"BUNIT": "ELECTRONS/S", "EXPTIME": 30}, {"BUNIT": "e-/s", "EXPTIME": 300}, 1)
scales("gain", {"BUNIT": "ELECTRONS/S"}, {"BUNIT": "DN", "EXPTIME": 20, "GAIN": 4}, 5)
scales("zero-points", {"MAGZP": 25.0, "EXPTIME": 1}, {"MAGZERO": 27.5, "EXPTIME": 99}, 10)
scales("zero-point-per-second", {"MAGZPT": 25.0, "EXPTIME": 1}, {"MAGZPT": 22.5, "EXPTIME": 50}, 5)
scales("photflam", {"BUNIT": "ELECTRONS/S", "PHOTFLAM": 1e-19}, {"BUNIT": "ELECTRONS", "PHOTFLAM": 2e-19, "EXPTIME": 8}, 4)
scales("flux-scales", {"FLXSCALE": 1.0}, {"FLXSCALE": 0.25}, 4)
scales("pixel-areas", {"BUNIT": "Jy/pixel"}, {"BUNIT": "mJy/pixel"}, 4000, arcsec=2)
scales("brightness", {"BUNIT": "MJy/sr", "EXPTIME": 1}, {"BUNIT": "uJy arcsec-2", "EXPTIME": 9}, (u.MJy / u.sr).to("uJy/arcsec2"), arcsec=2)
scales("sdss", {"BUNIT": "MJy/sr"}, {"BUNIT": "nanomaggy"}, (u.MJy / u.sr * pixel).to_value("uJy") / 3.631)
scales("beam", {"BUNIT": "MJy/sr"}, {"BUNIT": "JY/BEAM"} | beam, (u.MJy / u.sr * beam_area).to_value("Jy"))
scales("filter-in-full", {"FILTER": "r"}, {"FILTER": "r DECam SDSS c0002"}, 1)
for degrees in 0, 0.2:
    size = degrees * 3600 or 0.5
    source, finer = grid(0, size * 2, BUNIT="Jy/pixel"), grid(0, size, BUNIT="Jy/pixel")

    def areas(header):
        """A gnomonic pixel's solid angle falls as the cube of the cosine."""
        step = np.radians(header["CD2_2"])
        return step**2 * (1 + step**2 * ((rows - 47.5) ** 2 + (columns - 47.5) ** 2)) ** -1.5

    unit = 200 / areas(finer).max()
    case(f"flux-in-other-pixels-{degrees}", unit * areas(finer), finer, a=(unit * areas(source), source))
case("bands", "F090W", a=[primary(FILTER="F090W"), hdu("SCI", sky(), grid())], b=[primary(FILTER="F200W"), hdu("SCI", sky(), grid(48))])
case("bands-apart", true, a=(sky(), grid(FILTER="J")), b=(sky(), grid(900, FILTER="K")))
case("units", "how these units compare", a=(sky(), grid(BUNIT="K")), b=(sky(), grid(48, BUNIT="ADU")))

# Positions.
inherited = {key: grid()[key] for key in ("CTYPE1", "CTYPE2", "CRVAL1", "CRVAL2")}
own = [fits.Header({key: value for key, value in grid(shift, INHERIT=True).items() if key not in inherited}) for shift in (300, 0)]
case("inherit", holed, grid(BUNIT="K"),
     a=[primary(BUNIT="K", SATURATE=4000, CRPIX1=0, **inherited), hdu("A", sky(grid(300)), own[0]), hdu("B", spoilt, own[1])])
case("drizzled-with-old-sip", true, a=(sky(), grid(NDRIZIM=4, **SIP)))
inner = grid(arcsec=0.7)
terms = {"CTYPE1": "RA---TPV", "CTYPE2": "DEC--TPV", "PV1_1": 1.0, "PV2_1": 1.0, "PV1_4": -7.2, "PV2_4": 7.2}
case("sip-and-tpv", sky(inner, 0), inner, a=(sky(grid(**terms)), grid(**terms, **SIP)))
case("scamp", sky(inner, 0), inner, a=(sky(grid(**terms)), grid(9, **TAN_SIP)), a__head=grid(**terms).tostring("\n", padding=False))
tables = WCS(grid(**TAN_SIP))
slope = np.add.outer(np.arange(5), np.arange(5)).astype("f4")
tables.cpdis1 = DistortionLookupTable(slope * 0.6, (0, 0), (0, 0), (20, 20))
tables.cpdis2 = DistortionLookupTable(slope * -0.4, (2, 1), (30, 0), (25, 25))
tables.det2im1 = DistortionLookupTable(slope * 0.3, (1, 1), (1, 1), (24, 24))
tables.det2im2 = DistortionLookupTable(slope * 0.2, (1, 1), (1, 1), (24, 24))
with_tables = tables.to_fits(relax=True)
with_tables[0].data = sky(tables)
case("lookup-tables", sky(inner, 0), inner, a=with_tables)
case("lost-tables", "which the file lacks", a=[with_tables[0]])
