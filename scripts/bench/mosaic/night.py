"""Dithered exposures of a known sky, and how well a co-add recovers it.

night.py make DIR SIDE EXPOSURES    DIR/frames, of four pointings; DIR/grid.hdr; and DIR/swarp, weight maps for SWarp
night.py check DIR IMAGE            figures of an image on that grid at zero point 25, as JSON

Each exposure has its own roll, zero point, noise, sloping sky and cosmic rays, and every third has a trail.
"""

import json
import sys
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

SCALE = 1 / 3600
WIDTH = 1.1  # a star's sigma, in pixels
PITCH = 40  # between stars


def header(side: int, centre: tuple[float, float], roll: float = 0) -> fits.Header:
    c, s = SCALE * np.cos(roll), SCALE * np.sin(roll)
    return fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": float(centre[0]), "CRVAL2": float(centre[1]), "RADESYS": "ICRS",
                        "CRPIX1": side / 2, "CRPIX2": side / 2, "CD1_1": -c, "CD1_2": s, "CD2_1": s, "CD2_2": c})


def star_at(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place and flux of the star whose square of the grid holds each position."""
    i, j = x // PITCH, y // PITCH
    return (i + 0.5) * PITCH + 3 * np.sin(7 * i + 3 * j), (j + 0.5) * PITCH + 3 * np.cos(5 * i - 11 * j), 5e4 * (1.5 + np.sin(i * j))


def cloud(x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return 80 / (1 + ((x - 0.45 * size) ** 2 + (y - 0.55 * size) ** 2) / (0.2 * size) ** 2)


def sky(x: np.ndarray, y: np.ndarray, size: int, width: float = WIDTH) -> np.ndarray:
    sx, sy, flux = star_at(x, y)
    return cloud(x, y, size) + flux * np.exp(-((x - sx) ** 2 + (y - sy) ** 2) / (2 * width**2)) / (2 * np.pi * width**2)


def make(folder: Path, side: int, exposures: int, widths: tuple[float, ...] = (WIDTH,), zero_points: bool = True) -> None:
    random = np.random.default_rng(7)
    size = side * 8 // 5
    grid = header(size, (359.99, 35.0))
    grid.update(NAXIS=2, NAXIS1=size, NAXIS2=size)
    for name in "frames", "swarp":
        (folder / name).mkdir(parents=True)
    grid.totextfile(folder / "grid.hdr", endcard=True)
    target = WCS(grid)
    rows, columns = np.indices((side, side))
    inverse_variance = np.zeros((size, size))
    for n in range(4 * exposures):
        middle = size / 2 + side * (0.37 * np.array([(-1) ** n, (-1) ** (n // 2)]) + random.uniform(-0.04, 0.04, 2))
        cards = header(side, target.pixel_to_world_values(*middle), random.uniform(-0.05, 0.05))
        # Over so small a field, two tangent planes differ by an affine map.
        corners = np.array(target.world_to_pixel_values(*WCS(cards).pixel_to_world_values([0, side, 0], [0, 0, side])))
        origin, matrix = corners[:, 0], (corners[:, 1:] - corners[:, :1]) / side
        x, y = origin[:, None, None] + np.tensordot(matrix, [columns, rows], 1)
        sigma, magnitudes = random.uniform(4, 10), random.uniform(-0.5, 0.5) * (n > 0)
        pixels = sky(x, y, size, widths[n // 4 % len(widths)]) + random.normal(random.uniform(100, 900), sigma, x.shape)
        pixels += np.tensordot(random.normal(0, 10, 2), [columns / side, rows / side], 1)
        pixels.flat[random.choice(pixels.size, pixels.size // 4000)] += 1000
        if n % 3 == 0:
            pixels += 200 * np.exp(-((rows - random.uniform(0.2, 0.8) * side - random.uniform(-0.3, 0.3) * columns) ** 2) / (2 * WIDTH**2))
        gain = 10 ** (0.4 * magnitudes)
        if zero_points:
            cards.update(MAGZP=25 + magnitudes)
        fits.writeto(folder / f"frames/{n:03}.fits", np.float32(gain * pixels), cards)
        fits.writeto(folder / f"swarp/{n:03}.weight.fits", np.full(pixels.shape, (gain * sigma) ** -2, "f4"))
        (folder / f"swarp/{n:03}.head").write_text(f"FLXSCALE= {1 / gain:20.10f}\nEND     \n")
        u, v = np.tensordot(np.linalg.inv(matrix), np.indices((size, size))[::-1] - origin[:, None, None], 1)
        inverse_variance += (np.maximum(abs(u - side / 2 + 0.5), abs(v - side / 2 + 0.5)) < side / 2) / sigma**2
    np.save(folder / "ideal.npy", inverse_variance)


def check(folder: Path, path: Path) -> dict[str, float]:
    ideal = np.load(folder / "ideal.npy")
    size = len(ideal)
    y, x = np.indices(ideal.shape)
    sx, sy, flux = star_at(x, y)
    radius = np.hypot(x - sx, y - sy)
    rest = fits.getdata(path) - cloud(x, y, size)
    squares = [np.s_[j : j + PITCH, i : i + PITCH] for j in range(PITCH, size - 2 * PITCH, PITCH) for i in range(PITCH, size - 2 * PITCH, PITCH)]
    ratios, widths, levels, sigmas = [], [], [], []
    for square in squares:
        r, blank = radius[square], radius[square] > 12
        levels.append(np.median(rest[square][blank]))
        light = rest[square] - levels[-1]
        ratios.append(light[r < 10].sum() / flux[square][0, 0])
        widths.append(light[r < 10].sum() / np.sqrt(4 * np.pi * (light[r < 10] ** 2).sum()))
        sigmas.append((light * np.sqrt(ideal[square]))[blank])
    sigmas = np.concatenate(sigmas)
    design = np.array([[1, square[0].start, square[1].start] for square in squares])
    figures = {"scale": np.median(ratios), "scatter": np.std(ratios), "width": np.median(widths) / WIDTH, "noise": sigmas.std(), "spikes": (sigmas > 6).sum(),
               "ripple": np.ptp(levels - design @ np.linalg.lstsq(design, levels, rcond=None)[0])}
    with fits.open(path) as hdus:
        if "WEIGHT" in hdus:
            figures["weight"] = np.median(hdus["WEIGHT"].data[ideal > 0] / ideal[ideal > 0])
    return {name: round(float(value), 4) for name, value in figures.items()}


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    else:
        print(json.dumps(check(Path(sys.argv[2]), Path(sys.argv[3]))))
