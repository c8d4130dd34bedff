"""Prints, as JSON, a hash of what uproot reads for each branch of numbers, lists of numbers or strings."""

import hashlib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import awkward as ak
import numpy as np
import uproot

NUMBER = r"(bool|float|double|u?int\d+_t)"
READABLE = re.compile(rf"{NUMBER}(\[\d*\])*|(std::vector|ROOT::VecOps::RVec)<{NUMBER}>|char\*|std::string|TString")


def digest(values: Any, lengths: Any = ()) -> str:
    numbers = np.array(values, dtype=">f8").ravel()
    numbers[np.isnan(numbers)] = np.finfo("f8").max
    return hashlib.sha256(np.asarray(lengths, dtype=">i4").tobytes() + numbers.tobytes()).hexdigest()


def digest_array(array: Any) -> str:
    if array.dtype != object:
        return digest(array, [array[0].size] * len(array) if array.ndim > 1 and len(array) else ())
    rows = [np.frombuffer(row.encode(), "u1") if isinstance(row, str) else np.ravel(row) for row in array]
    return digest(np.concatenate(rows) if rows else [], [len(row) for row in rows])


def branches(tree: Any) -> Iterator[tuple[str, str]]:
    uses: Counter[str] = Counter()
    for path, branch in tree.items():
        name = branch.name.split("[")[0].rstrip(".")
        if "/" in path and "." not in name:
            name = path.split("/")[0].rstrip(".") + "." + name
        uses[name] += 1
        if uses[name] > 1:
            name += f"#{uses[name]}"
        if branch.member("fType", none_if_missing=True) in (3, 4):
            yield name, digest(branch.array(uproot.AsDtype(">i4"), library="np"))
        elif branch.typename.startswith("struct"):
            record = branch.array(library="ak")
            for leaf in record.fields:
                yield f"{name}.{leaf}", digest_array(ak.to_numpy(record[leaf]))
        elif READABLE.fullmatch(branch.typename) and "fBits" not in name:
            yield name, digest_array(branch.array(library="np"))


def trees(path: str) -> dict[str, dict[str, str]]:
    with uproot.open(path, handler=uproot.MemmapSource) as file:
        names = file.keys(cycle=False, filter_classname=["TTree", "TNtuple"])
        return {name: dict(branches(file[name])) for name in names}


print(json.dumps({path: trees(path) for path in sys.argv[1:]}))
