"""Says how far the pixels of every twentieth tile in one folder are from those in another."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def levels(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGBA"), dtype=np.int16)


ours, theirs = map(Path, sys.argv[1:])
counts = np.zeros(256, dtype=np.int64)
for tile in sorted(ours.glob("*/*.png"))[::20]:
    gaps = np.abs(levels(tile) - levels(theirs / tile.relative_to(ours)))
    counts += np.bincount(gaps.ravel(), minlength=256)
print(f"{counts[1:].sum() / counts.sum():.2%} of levels differ, by at most {np.flatnonzero(counts).max()}")
