"""Prints, as JSON, a hash of what uproot reads for each number or string within each branch or field.

A hash covers the lengths of the lists, level by level, and then the values. What may be missing is a list of 0 or 1.
A name that ends in a dot stands for the members of objects of which there are none.
"""

import hashlib
import json
import os
import re
import sys
from collections import Counter

import awkward as ak
import numpy as np
import uproot
from uproot.containers import STLMap, STLSet, STLVector


def digest(values, lengths):
    numbers = np.array(values, dtype=">f8").ravel()
    numbers[np.isnan(numbers)] = np.finfo("f8").max
    levels = b"".join(np.asarray(level, dtype=">i4").tobytes() for level in lengths)
    return hashlib.sha256(levels + numbers.tobytes()).hexdigest()


def joined(lists):
    if all(isinstance(items, np.ndarray) for items in lists):
        return np.concatenate(lists)
    return [item for items in lists for item in items]


def of_objects(name, rows, lengths=()):
    """Takes what uproot makes of a TTree's branch."""
    if isinstance(rows, np.ndarray) and rows.dtype != object and not rows.dtype.names:
        yield name, digest(rows, [*lengths, *([size] * int(np.prod(rows.shape[:i])) for i, size in enumerate(rows.shape) if i)])
    elif len(rows) == 0:
        yield from ((name + end, digest([], lengths)) for end in ("", "."))
    elif isinstance(rows, np.ndarray) and rows.dtype.names:
        for member in rows.dtype.names:
            yield from of_objects(f"{name}.{member}", rows[member], lengths)
    elif isinstance(rows[0], str):
        yield from of_objects(name, [np.frombuffer(row.encode(errors="surrogateescape"), "u1") for row in rows], lengths)
    elif isinstance(rows[0], STLMap):
        yield from of_objects(name + ".first", [row.keys() for row in rows], lengths)
        yield from of_objects(name + ".second", [row.values() for row in rows], lengths)
    elif isinstance(rows[0], (np.ndarray, list, STLVector, STLSet)):
        lists = [row._values if isinstance(row, STLVector) and isinstance(row._values, np.ndarray) else row for row in rows]
        yield from of_objects(name, joined(lists), [*lengths, [len(row) for row in rows]])
    elif isinstance(rows[0], uproot.Model):
        if rows[0].classname not in ("TRef", "TRefArray"):
            for member in rows[0].all_members:
                if not member.startswith("@"):
                    yield from of_objects(f"{name}.{member}", [row.member(member) for row in rows], lengths)
    else:
        yield name, digest(rows, lengths)


def branches(tree):
    uses = Counter()
    for path, branch in tree.items():
        name = branch.name.split("[")[0].rstrip(".")
        if "/" in path and "." not in name:
            name = path.split("/")[0].rstrip(".") + "." + name
        uses[name] += 1
        if uses[name] > 1:
            name += f"#{uses[name]}"
        if branch.num_entries < tree.num_entries or "ElementLink" in branch.typename and not os.environ.get("TERASWEEP_LONG"):
            continue  # never filled, or slow in Python
        if branch.member("fType", none_if_missing=True) in (3, 4):
            yield name, digest(branch.array(uproot.AsDtype(">i4"), library="np"), ())
        elif not branch.branches and branch.typename != "unknown":
            interpretation = branch.interpretation
            strided = getattr(interpretation, "content", interpretation)
            if isinstance(strided, uproot.AsStridedObjects):
                interpretation = strided.original if strided is interpretation else uproot.interpretation.identify.interpretation_of(branch, {}, False)
            try:
                rows = branch.array(interpretation, library="np")
            except (uproot.DeserializationError, NotImplementedError, ValueError):
                continue
            if name.endswith("fBits") and any(np.any(row & 0x10) for row in rows):
                continue  # uproot takes the two bytes that follow those of a referenced object for more bits
            is_pointer = branch.typename.endswith("*") and branch.typename != "char*"
            yield from of_objects(name, rows, [[1] * len(rows)] if is_pointer else ())


def of_layout(name, layout, lengths=()):
    """Takes what uproot makes of an RNTuple's field."""
    if layout.is_union:
        for i, content in enumerate(layout.contents[1:]):
            held = np.asarray(layout.tags) == i + 1
            yield from of_layout(f"{name}.{i}", ak.drop_none(content[np.asarray(layout.index)[held]], highlevel=False), [*lengths, held])
    elif layout.is_option:
        yield from of_layout(name, layout.project(), [*lengths, layout.mask_as_bool(valid_when=True)])
    elif layout.is_indexed:
        yield from of_layout(name, layout.project(), lengths)
    elif layout.is_record:
        for member in layout.fields:
            yield from of_layout(f"{name}.{member}", layout[member], lengths)
    elif layout.is_list:
        lists = layout.to_ListOffsetArray64(True)
        if not lengths and lists.content.is_record and not layout.is_regular:
            yield name, digest(np.diff(lists.offsets), ())
        yield from of_layout(name, lists.content[: lists.offsets[-1]], [*lengths, np.diff(lists.offsets)])
    elif layout.is_numpy:
        yield from of_objects(name, np.asarray(layout.data), lengths)


def fields(ntuple):
    layout = ntuple.arrays().layout
    for name in layout.fields:
        yield from of_layout(name, layout[name])


def trees(path):
    with uproot.open(path, handler=uproot.MemmapSource) as file:
        classes = file.classnames(cycle=False)
        found = {name: dict(fields(file[name])) for name, kind in classes.items() if kind.endswith("RNTuple")}
        return found | {name: dict(branches(file[name])) for name, kind in classes.items() if re.fullmatch("TTree|TNtuple", kind) and not found}


print(json.dumps({path: trees(path) for path in sys.argv[1:]}))
