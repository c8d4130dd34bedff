"""Scales a finished sky of full-size pairs at level 12 to the whole sphere."""

import json
import sys
from pathlib import Path

PAIRS, TILES = 1791, 4**12
BY_PLATE = {"plates", "measure", "flat", "overlaps", "inspect"}

folder = Path(sys.argv[1])
sky = json.loads((folder / "sky.json").read_text())
phases = json.loads((folder / ".terasweep/status.json").read_text())["phases"]
by_plate, by_tile = PAIRS / len(sky["sources"]), TILES / sky["tiles"]
hours = {p["name"]: p["cpu_seconds"] * (by_plate if p["name"] in BY_PLATE else by_tile) / 3600 for p in phases}
del hours["preview"]  # it does not grow with the sky

# A whole sky has no rim, whose tiles are partly empty and are PNG in any pyramid.
finest = [tile.read_bytes() for tile in sorted(folder.glob("pyramid/12/*/*"))[::20]]
opaque = [len(tile) for tile in finest if not (tile.startswith(b"\x89PNG") and tile[25] == 6)]
tebibytes = sum(opaque) / len(opaque) * TILES * 4 / 3 / 2**40
parts = ", ".join(f"{name} {h:.1f}" for name, h in hours.items() if h >= 0.05)
print(f"a terapixel is estimated at {sum(hours.values()):.1f} core-hours ({parts}) and {tebibytes:.2f} TiB")
