"""Copies a real MODIS tile to many places: tiles.py SOURCE FOLDER H0 H1 V0 V1."""

import re
import shutil
import sys
from pathlib import Path

from pyhdf.SD import SD, SDC

SIDE = 20015109.354 / 18
source, folder = Path(sys.argv[1]), Path(sys.argv[2])
h0, h1, v0, v1 = map(int, sys.argv[3:])
folder.mkdir()
for h in range(h0, h1 + 1):
    for v in range(v0, v1 + 1):
        path = folder / re.sub(r"h\d\dv\d\d", f"h{h:02}v{v:02}", source.name)
        shutil.copyfile(source, path)
        file = SD(str(path), SDC.WRITE)
        left, top = (h - 18) * SIDE, (9 - v) * SIDE
        text = file.attributes()["StructMetadata.0"]
        moved = re.sub(r"UpperLeftPointMtrs=\(.*?\)", f"UpperLeftPointMtrs=({left:f},{top:f})", text)
        moved = re.sub(r"LowerRightMtrs=\(.*?\)", f"LowerRightMtrs=({left + SIDE:f},{top - SIDE:f})", moved)
        file.attr("StructMetadata.0").set(SDC.CHAR8, moved.ljust(len(text), "\0")[: len(text)])
        file.end()
