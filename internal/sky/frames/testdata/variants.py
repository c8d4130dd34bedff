"""Writes one small image in many forms, and prints where astropy puts pixel (30, 7) of each."""

import bz2
import gzip
import json
import sys
from pathlib import Path

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS

folder = Path(sys.argv[1])
pixels = np.arange(1200, dtype="f4").reshape(30, 40)
pixels[7, 31] = np.nan
plain = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 83.8, "CRVAL2": -25.4, "CRPIX1": 20, "CRPIX2": 15, "CDELT1": -0.01, "CDELT2": 0.01}
positions = {}


def save(name, meaning=None, frame=None, data=pixels, **cards):
    """Meaning holds the cards in the form that astropy understands."""
    hdu = fits.PrimaryHDU(data)
    hdu.header.update(plain | cards)
    hdu.writeto(folder / name)
    wcs = WCS(fits.Header(plain | (cards if meaning is None else meaning)))
    place = SkyCoord(*wcs.all_pix2world(30, 7, 0), unit="deg", frame=frame) if frame else wcs.pixel_to_world(30, 7)
    positions[name] = {"RA": place.icrs.ra.deg, "Dec": place.icrs.dec.deg}


save("plain.fits")
save("b1950.fits", EQUINOX=1950.0)
save("quoted.fits", {"EQUINOX": 1950.0}, EQUINOX="1950")
save("fk5-1975.fits", RADESYS="FK5", EQUINOX=1975.0)
save("rotated.fits", CROTA2=33.0)
save("swapped.fits", CTYPE1="DEC--TAN", CTYPE2="RA---TAN", CRVAL1=-25.4, CRVAL2=83.8)
save("galactic.fits", CTYPE1="GLON-SIN", CTYPE2="GLAT-SIN")
save("ecliptic.fits", frame="barycentricmeanecliptic", CTYPE1="ELON-TAN", CTYPE2="ELAT-TAN")
save("supergalactic.fits", frame="supergalactic", CTYPE1="SLON-TAN", CTYPE2="SLAT-TAN")
terms = {"PV1_0": 0.0, "PV1_1": 1.0, "PV1_4": 0.2, "PV2_0": 0.001, "PV2_1": 1.0, "PV2_2": 0.01}
save("tan-pv.fits", terms | {"CTYPE1": "RA---TPV", "CTYPE2": "DEC--TPV"}, **terms)
save("four-axes.fits", {}, data=pixels[None, None], CTYPE3="FREQ", CTYPE4="STOKES")
save("doubles.fits", data=pixels.astype("f8"))
for bits in ("i2", "i4", "i8"):
    save(f"{bits}.fits", {}, data=np.nan_to_num((pixels - 10) * 2, nan=-99).astype(bits), BSCALE=0.5, BZERO=10, BLANK=-99)

content = (folder / "plain.fits").read_bytes()
header = fits.Header(plain)
fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(pixels, header, "SCI"), fits.ImageHDU(pixels * 0, header, "ERR")]).writeto(folder / "errors.fits")
packed = {
    "frame [1]!.fits": content,
    "zipped.fits": gzip.compress(content),
    "two-members.fits.gz": gzip.compress(content[:4000]) + gzip.compress(content[4000:]),
    "frame.fits.bz2": bz2.compress(content),
    "unpadded.fits": content[: 2880 + pixels.nbytes],
}
for name, form in packed.items():
    (folder / name).write_bytes(form)
print(json.dumps(positions | dict.fromkeys([*packed, "errors.fits"], positions["plain.fits"])))
