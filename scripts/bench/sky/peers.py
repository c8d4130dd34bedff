"""The Python parts of the sky benchmark: peers.py map OUT.jpg | orion OUTDIR FRAME..."""

import sys
from pathlib import Path


def write_map(path: str) -> None:
    """A noisy synthetic picture of the whole sky."""
    import numpy as np
    from PIL import Image

    y, x = np.ogrid[:4096, :8192]
    smooth = np.stack([90 + 60 * np.sin(x / 700 + shift) * np.cos(y / 500) for shift in range(3)], axis=-1)
    noisy = smooth + np.random.default_rng(1).normal(0, 12, smooth.shape)
    Image.fromarray(noisy.clip(0, 255).astype("uint8")).save(path, quality=90)


def tile_frames(out: str, frames: list[str]) -> None:
    import toasty

    try:
        toasty.tile_fits(frames, out_dir=out, tiling_method=toasty.TilingMethod.TOAST, parallel=1)
    except Exception:
        # It fails on SIN frames while writing its index, after the last tile.
        if not list(Path(out).glob("0/0/0_0.*")):
            raise


if __name__ == "__main__":
    if sys.argv[1] == "map":
        write_map(sys.argv[2])
    else:
        tile_frames(sys.argv[2], sys.argv[3:])
