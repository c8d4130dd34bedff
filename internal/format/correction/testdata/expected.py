"""Prints, as JSON, inputs for each correction of a file and its values there; null stands for an error.

The inputs lie on the edges of bins, next to them, between them and outside them. With CORRECTIONLIB=1 the values are
correctionlib's, which made nodes-expected.json. Otherwise they come from the plain evaluation below, which knows the
nodes of the real files.
"""

import bisect
import gzip
import json
import math
import os
import random
import re
import sys
from collections import defaultdict
from functools import cache

path, count = sys.argv[1], int(sys.argv[2])
with (gzip.open if path.endswith(".gz") else open)(path, "rt") as text:
    file = json.load(text)
plain = {c["name"]: c for c in file["corrections"]}


def axes(node):
    if node["nodetype"] == "binning":
        return [(node["input"], node["edges"])]
    return list(zip(node["inputs"], node["edges"]))


def note_landmarks(node, landmarks):
    if isinstance(node, list):
        for item in node:
            note_landmarks(item, landmarks)
    elif isinstance(node, dict):
        if node.get("nodetype") == "category":
            landmarks[node["input"]].update(item["key"] for item in node["content"])
        elif "edges" in node:
            for name, edges in axes(node):
                if isinstance(edges, dict):
                    edges = [edges["low"] + (edges["high"] - edges["low"]) * i / edges["n"] for i in range(edges["n"] + 1)]
                landmarks[name].update(float(edge) for edge in edges if math.isfinite(float(edge)))
        note_landmarks([value for value in node.values() if isinstance(value, (list, dict))], landmarks)


def draw(kind, marks):
    if kind == "string":
        return random.choice([*marks, *marks, "other"])
    if kind == "int":
        return int(random.choice(marks or [1, -5, 2**40])) + random.choice([0, 0, 0, 1])
    marks = marks or [0.3, 20.0, 400.0]
    mark = random.choice([*random.choices(marks, k=6), marks[0], marks[-1]])
    return random.choice([mark, mark, math.nextafter(mark, -math.inf), mark + random.uniform(-1, 1) * (0.1 + abs(mark))])


@cache
def compiled(expression):
    return compile(re.sub(r"\[(\d+)\]", r"p[\1]", expression).replace("^", "**"), "formula", "eval")


def evaluate(node, values, generic):
    if not isinstance(node, dict):
        return node
    kind = node["nodetype"]
    if kind in ("formula", "formularef"):
        formula = generic[node["index"]] if kind == "formularef" else node
        names = dict(zip("xyzt", (values[name] for name in formula["variables"])))
        return eval(compiled(formula["expression"]), vars(math), names | {"p": node.get("parameters")})
    if kind == "category":
        child = {item["key"]: item["value"] for item in node["content"]}.get(values[node["input"]], node.get("default"))
        if child is None:
            raise RuntimeError
        return evaluate(child, values, generic)
    cell = 0
    for name, edges in axes(node):
        i, bins = bisect.bisect_right(edges, values[name], key=float) - 1, len(edges) - 1
        if not 0 <= i < bins and node["flow"] == "error":
            raise RuntimeError
        if not 0 <= i < bins and node["flow"] != "clamp":
            return evaluate(node["flow"], values, generic)
        cell = cell * bins + min(max(i, 0), bins - 1)
    return evaluate(node["content"][cell], values, generic)


def value_of(correction, point):
    if os.environ.get("CORRECTIONLIB"):
        return (library.compound if "stack" in correction else library)[correction["name"]].evaluate(*point)
    values = {variable["name"]: value for variable, value in zip(correction["inputs"], point)}
    total = 1
    assert correction.get("input_op", "*") == correction.get("output_op", "*") == "*"
    for name in correction.get("stack", [correction["name"]]):
        factor = evaluate(plain[name]["data"], values, plain[name].get("generic_formulas"))
        total *= factor
        for updated in correction.get("inputs_update", []):
            values[updated] *= factor
    return total


if os.environ.get("CORRECTIONLIB"):
    import correctionlib

    library = correctionlib.CorrectionSet.from_file(path)
random.seed(1)
cases = defaultdict(list)
for correction in file["corrections"] + (file.get("compound_corrections") or []):
    landmarks = defaultdict(set)
    note_landmarks([plain[name] for name in correction.get("stack", [correction["name"]])], landmarks)
    inputs = [(variable["type"], sorted(landmarks[variable["name"]])) for variable in correction["inputs"]]
    for _ in range(count):
        point = [draw(*each) for each in inputs]
        if correction["name"].endswith("wrap") and point[0] == math.nextafter(inputs[0][1][0], -math.inf):
            continue  # correctionlib 2.8 rounds this past its last bin
        try:
            value = value_of(correction, point)
        except (RuntimeError, IndexError):
            value = None
        except (ValueError, ZeroDivisionError):  # where C gives NaN
            continue
        if value is None or math.isfinite(value):
            cases[correction["name"]].append([*point, value])
print("{\n" + ",\n".join(f'"{name}": {json.dumps(rows)}' for name, rows in cases.items()) + "\n}")
