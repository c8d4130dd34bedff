"""The solver benchmark's synthetic mosaic, its exact solution, and the peers written in Python."""

import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Array = NDArray[np.floating]


def mosaic(name: str, side: str, sources: str) -> None:
    """Save a noisy star field in which each source has a level and a tilt of its own."""
    n, rng = int(side), np.random.default_rng(1)
    sites, tilts = rng.random((int(sources), 2), np.float32), rng.normal(0, 40, (int(sources), 2))
    levels, x = rng.uniform(60, 140, len(sites)), (np.arange(n, dtype=np.float32) + 0.5) / n
    pixels, labels = np.empty((n, n), np.uint8), np.empty((n, n), np.uint8)
    across = (x[:, None] - sites[:, 0]) ** 2
    for row, y in enumerate(x):
        labels[row] = k = np.argmin(across + (y - sites[:, 1]) ** 2, axis=1)
        sky = levels[k] + tilts[k, 0] * (x - sites[k, 0]) + tilts[k, 1] * (y - sites[k, 1])
        pixels[row] = np.clip(sky + rng.normal(0, 4, n) + 150 * (rng.random(n) < 0.002), 0, 255)
    np.save(f"{name}-pixels.npy", pixels)
    np.save(f"{name}-labels.npy", labels)


def dct_solve(b: Array) -> Array:
    """Solve the Neumann problem in b's precision, overwriting b."""
    eigenvalues = (4 * np.sin(np.pi * np.arange(len(b)) / (2 * len(b))) ** 2).astype(b.dtype)
    spectrum = fft.dctn(b, overwrite_x=True)
    for i, row in enumerate(spectrum[1:], 1):
        row /= eigenvalues + eigenvalues[i]
    spectrum[0, 1:] /= eigenvalues[1:]
    spectrum[0, 0] = 0
    return fft.idctn(spectrum, overwrite_x=True)


def exact(name: str) -> None:
    """Save the right-hand side of --seams zero, and its solution in float64."""
    pixels, labels = np.load(f"{name}-pixels.npy").astype(float), np.load(f"{name}-labels.npy")
    b = np.zeros_like(pixels)
    for rhs, values, sources in (b, pixels, labels), (b.T, pixels.T, labels.T):
        jumps = np.diff(values) * (np.diff(sources) != 0)
        rhs[:, :-1] += jumps
        rhs[:, 1:] -= jumps
    b.tofile(f"{name}-rhs.f64")
    np.save(f"{name}-offset.npy", dct_solve(b))


def error(name: str, result: str) -> None:
    """Print the largest error of terasweep's image, or of hypre's offset less its mean."""
    want = np.load(f"{name}-offset.npy")
    if result.endswith(".npy"):
        got = np.load(result) - np.load(f"{name}-pixels.npy").astype(float)
    else:
        got = np.fromfile(result).reshape(want.shape)
        got -= got.mean()
    print(f"{np.abs(got - want).max():.2g}")


def best_of(runs: int, work: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    """Return the least CPU time of work."""
    times = []
    for _ in range(runs):
        prepare()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def dct(name: str, precision: str) -> None:
    """Print the seconds and the largest error of scipy's solve, in memory."""
    want = np.load(f"{name}-offset.npy")
    rhs = np.fromfile(f"{name}-rhs.f64").reshape(want.shape).astype(precision)
    # Padding keeps a column's cells out of one cache set, which speeds up the transform.
    b = np.empty((len(rhs), len(rhs) + 16), precision)[:, : len(rhs)]
    seconds = best_of(3, lambda: dct_solve(b), lambda: np.copyto(b, rhs))
    print(f"{seconds:.3f} {np.abs(dct_solve(rhs) - want).max():.2g}")


def copy(side: str) -> None:
    """Print the seconds that copying one float32 image takes, and the GB/s read and written."""
    images = 8  # together far larger than any cache
    a, b = np.ones((2, images, int(side), int(side)), np.float32)
    seconds = best_of(3, lambda: np.copyto(b, a))
    print(f"{seconds / images:.4f} {2 * a.nbytes / seconds / 1e9:.1f}")


if __name__ == "__main__":
    commands: list[Callable[..., None]] = [mosaic, exact, error, dct, copy]
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
