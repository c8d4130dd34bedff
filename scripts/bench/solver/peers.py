"""The exact solution of a folder that synth mosaic wrote, and the solver's peers that are written in Python."""

import resource
import sys
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Array: TypeAlias = NDArray[np.floating]


def dct_solve(b: Array) -> Array:
    """Solve the Neumann problem in b's precision, overwriting b."""
    eigenvalues = (4 * np.sin(np.pi * np.arange(len(b)) / (2 * len(b))) ** 2).astype(b.dtype)
    spectrum = fft.dctn(b, overwrite_x=True)
    for i, row in enumerate(spectrum[1:], 1):
        row /= eigenvalues + eigenvalues[i]
    spectrum[0, 1:] /= eigenvalues[1:]
    spectrum[0, 0] = 0
    return fft.idctn(spectrum, overwrite_x=True)


def exact(folder: str) -> None:
    """Save the right-hand side of --seams zero, and its solution in float64."""
    pixels, labels = np.load(f"{folder}/pixels.npy").astype(float), np.load(f"{folder}/labels.npy")
    b = np.zeros_like(pixels)
    for rhs, values, sources in (b, pixels, labels), (b.T, pixels.T, labels.T):
        jumps = np.diff(values) * (np.diff(sources) != 0)
        rhs[:, :-1] += jumps
        rhs[:, 1:] -= jumps
    b.tofile(f"{folder}/rhs.f64")
    np.save(f"{folder}/offset.npy", dct_solve(b))


def error(folder: str, result: str) -> None:
    """Print the largest error of terasweep's image, or of hypre's offset less its mean."""
    want = np.load(f"{folder}/offset.npy")
    if result.endswith(".npy"):
        got = np.load(result) - np.load(f"{folder}/pixels.npy").astype(float)
    else:
        got = np.fromfile(result).reshape(want.shape)
        got -= got.mean()
    print(f"{np.abs(got - want).max():.2g}")


def user_time(runs: int, work: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    """Return the least user CPU time of work."""
    times = []
    for _ in range(runs):
        prepare()
        start = resource.getrusage(resource.RUSAGE_SELF).ru_utime
        work()
        times.append(resource.getrusage(resource.RUSAGE_SELF).ru_utime - start)
    return min(times)


def dct(folder: str) -> None:
    """Print the seconds and the largest error of scipy's solve, in memory and in float32."""
    want = np.load(f"{folder}/offset.npy")
    rhs = np.fromfile(f"{folder}/rhs.f64").reshape(want.shape).astype(np.float32)
    # Padding keeps a column's cells out of one cache set, which speeds up the transform.
    b = np.empty((len(rhs), len(rhs) + 16), np.float32)[:, : len(rhs)]
    seconds = user_time(3, lambda: dct_solve(b), lambda: np.copyto(b, rhs))
    print(f"{seconds:.3f} {np.abs(dct_solve(rhs) - want).max():.2g}")


def copy(side: str) -> None:
    """Print the seconds that copying one float32 image takes, and the GB/s read and written."""
    images = 8  # together far larger than any cache
    a, b = np.ones((2, images, int(side), int(side)), np.float32)
    seconds = user_time(3, lambda: np.copyto(b, a))
    print(f"{seconds / images:.4f} {2 * a.nbytes / seconds / 1e9:.1f}")


if __name__ == "__main__":
    commands: list[Callable[..., None]] = [exact, error, dct, copy]
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
