"""Measures what is left of a sky's seams: seams.py TERASWEEP DIR FRAME...

Each frame is taken from the sky on its own grid, and the rest is reduced to medians of 16 x 16 pixels.
Step is the 95th percentile of their change over 32 pixels, and span is the typical frame's 1% to 99% range.
"""

import subprocess
import sys
import tempfile
import warnings

import numpy as np
from astropy.io import fits

SIDE = 16


def remainder(terasweep: str, sky: str, frame: str) -> np.ndarray:
    with tempfile.NamedTemporaryFile(suffix=".npy") as cut:
        subprocess.run([terasweep, "cutout", "-q", sky, "--like", frame, "-o", cut.name], check=True)
        left = np.load(cut.name) - fits.getdata(frame)
    windows = np.lib.stride_tricks.sliding_window_view(left, (SIDE, SIDE))[::SIDE, ::SIDE]
    medians = np.median(windows, axis=(2, 3))
    if np.isnan(medians).mean() > 0.25:
        sys.exit(f"{frame}: the sky has holes")
    return medians


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    maps = [remainder(sys.argv[1], sys.argv[2], frame) for frame in sys.argv[3:]]
    changes = np.concatenate([np.abs(m[2:] - m[:-2]).ravel() for each in maps for m in (each, each.T)])
    spans = [np.ptp(np.nanpercentile(m, [1, 99])) for m in maps]
    print(f"step {np.nanpercentile(changes, 95):.3f}, span {np.median(spans):.2f}")
