"""Checks every bin and variation of docs/examples/top-pairs.events against uproot and awkward, and reads its skims."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow.parquet
import uproot
from scipy.special import ndtri

inputs, results = map(Path, sys.argv[1:])
EDGES = {"scalar_sum": np.linspace(120, 560, 12), "top_mass": np.linspace(110, 550, 12)}
SAMPLES = {"w_jets": ("v_jets", 5500), "z_jets": ("v_jets", 3000), "single_top": ("single_top", 500), "ttbar": ("ttbar", 1000)}
SHIFTS = ["jes_up", "jes_down", "jer", "muon_id_up", "muon_id_down", "b_tag_up", "b_tag_down"]
MEMBERS = [f"pdf_{i}" for i in range(1, 101)]


def read(pattern):
    return ak.values_astype(uproot.concatenate(sorted(inputs.glob(pattern + ".root")), filter_name="/^(?!Track|Electron)/"), np.float64)


def normal(like, *keys):
    state = np.zeros(ak.count(like), np.uint64)
    for key in keys:
        state = (state ^ ak.to_numpy(ak.flatten(like * 0 + key)).view(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return ak.unflatten(ndtri(((state >> np.uint64(12)) + 0.5) / 2**52), ak.num(like))


def binned(x, edges, values):
    return sum((x >= low) * (x < high) * value for low, high, value in zip([-np.inf, *edges], [*edges, np.inf], values))


def sign(variation, name):
    return {name + "_up": 1, name + "_down": -1}.get(variation, 0)


def preselect(e):
    muons = ak.zip({"pt": e.Muon_pt, "eta": abs(e.Muon_eta)})[(e.Muon_pt > 25) & (abs(e.Muon_eta) < 2.4) & (e.Muon_pfRelIso03_all < 0.15)]
    kept = (e.HLT_IsoMu24 + e.HLT_TripleJet30 > 0) & (ak.num(muons) == 1)
    return ak.with_field(e[kept], muons[kept][:, 0], "muon")


def select(e, variation):
    """Gives each histogram's events, values and scale factors."""
    edges = [-2.5, -1.3, 1.3, 2.5]
    pt = e.Jet_pt * (binned(e.Jet_eta, edges, [1.01, 0.995, 0.995, 0.995, 1.01]) + binned(e.Jet_eta, edges, [0.08, 0.06, 0.04, 0.06, 0.08]) / np.sqrt(e.Jet_pt))
    pt = pt * (1 + sign(variation, "jes") * binned(pt, [30, 60], [0.04, 0.03, 0.02]))
    if variation == "jer":
        pt = pt * (1 + 0.05 * normal(pt, 1, e.event, e.Jet_eta))
    x, y, z = pt * np.cos(e.Jet_phi), pt * np.sin(e.Jet_phi), pt * np.sinh(e.Jet_eta)
    jets = ak.zip({"pt": pt, "x": x, "y": y, "z": z, "e": np.sqrt(x**2 + y**2 + z**2 + e.Jet_mass**2), "tagged": e.Jet_btag > 0.5})
    jets = jets[(pt > 30) & (abs(e.Jet_eta) < 2.4)]
    cell = 2 * ak.to_numpy(e.muon.eta >= 1.2) + ak.to_numpy(e.muon.pt >= 50)
    factor = (np.array([0.995, 1, 0.99, 0.995]) + sign(variation, "muon_id") * np.array([0.01, 0.005, 0.02, 0.01]))[cell]
    per_tag = np.array([0.99, 1, 1.01]) + sign(variation, "b_tag") * np.array([0.03, 0.02, 0.04])
    factor = factor * ak.to_numpy(ak.prod(binned(jets.pt[jets.tagged], [60, 120], per_tag), axis=1))
    tags = ak.to_numpy(ak.sum(jets.tagged, axis=1) * (ak.num(jets) >= 4))
    a, b, c = ak.unzip(ak.combinations(jets[tags >= 2], 3))
    x, y, z, energy = ((a[k] + b[k] + c[k])[a.tagged | b.tagged | c.tagged] for k in "xyze")
    mass = ak.flatten(np.sqrt(energy**2 - x**2 - y**2 - z**2)[ak.argmax(x**2 + y**2, axis=1, keepdims=True)])
    return {"scalar_sum": (e[tags == 1], ak.sum(jets.pt[tags == 1], axis=1), factor[tags == 1]), "top_mass": (e[tags >= 2], mass, factor[tags >= 2])}


want = defaultdict(lambda: np.zeros((2, 13)))  # sums of weights and of their squares, with underflow and overflow


def fill(process, name, variation, values, weights):
    for power in (1, 2):
        want[process, name, variation][power - 1] += np.histogram(ak.to_numpy(values), [-np.inf, *EDGES[name], np.inf], weights=ak.to_numpy(weights) ** power)[0]


for sample, (process, cross_section) in (SAMPLES | {"ttbar_showers": ("ttbar", 1000)}).items():
    events = read(sample)
    scale = 9 * cross_section / ak.sum(events.genWeight)
    events = preselect(events)
    for name, (e, values, factor) in (nominal := select(events, "nominal")).items():
        weights = scale * e.genWeight * factor
        if sample == "ttbar_showers":
            fill(process, name, "showers", values, weights)
            continue
        for variation in ["nominal"] + ["showers"] * (sample != "ttbar"):
            fill(process, name, variation, values, weights)
        for variation, i in {"scale_up": 2, "scale_down": 0}.items():
            fill(process, name, variation, values, weights * (e.LHEScaleWeight[:, i] if process == "v_jets" else 1))
        pdf = ak.to_numpy(e.LHEPdfWeight) if sample == "ttbar" else np.ones((len(e), 101))
        for i, variation in enumerate(MEMBERS):
            fill(process, name, variation, values, ak.to_numpy(weights) * pdf[:, i + 1])
    for variation in SHIFTS * (sample in SAMPLES):
        for name, (e, values, factor) in select(events, variation).items():
            fill(process, name, variation, values, scale * e.genWeight * factor)
    skim, (e, values, factor) = pyarrow.parquet.read_table(results / sample / "tops.parquet", page_checksum_verification=True), nominal["top_mass"]
    np.testing.assert_array_equal(skim["event"], e.event)
    np.testing.assert_allclose(skim["weight"], ak.to_numpy(e.genWeight * factor), rtol=1e-12)
    np.testing.assert_allclose(skim["top_mass"], ak.to_numpy(values), rtol=1e-9)
    assert all(len(pt) >= 4 and min(pt) > 30 for pt in skim["jets_pt"].to_pylist())
    np.testing.assert_allclose(float(skim.schema.metadata[b"genEventSumw"]), 9 * cross_section / scale)

data = read("*_data_*")
certified = json.loads((Path(__file__).parents[3] / "docs/examples/top-pairs-certified.json").read_text())
data = data[[any(a <= block <= b for a, b in certified[str(int(run))]) for run, block in zip(data.run.to_list(), data.luminosityBlock.to_list())]]
firsts = np.unique(ak.to_numpy(data.event), return_index=True)[1]
assert len(firsts) < 0.95 * len(data)
for name, (e, values, _) in select(preselect(data[firsts]), "nominal").items():
    fill("data", name, "nominal", values, np.ones(len(e)))

for process in ("v_jets", "single_top", "ttbar"):
    for name in EDGES:
        spread = np.std([want[process, name, member][0] for member in MEMBERS], axis=0, ddof=1)
        for variation in ("pdf_up", "pdf_down"):
            want[process, name, variation] = want[process, name, "nominal"] + sign(variation, "pdf") * np.array([spread, 0 * spread])

histograms = uproot.open(results / "histograms.root")
assert len(want) == sum("/" in key for key in histograms)
for (process, name, variation), (contents, variances) in want.items():
    path = f"{process}/{name}" + ("" if variation == "nominal" else "__" + variation)
    got = histograms[path]
    np.testing.assert_allclose([got.values(flow=True), got.variances(flow=True)], [contents, variances], rtol=1e-9, atol=1e-8, err_msg=path)
    assert process != "ttbar" or variation in ("nominal", "scale_up", "scale_down") or not np.allclose(contents, want[process, name, "nominal"][0], rtol=1e-7), path

# At one standard deviation, a rate and a shape together give the variation back.
workspace = json.loads((results / "workspace.json").read_text())
for channel, observed in zip(workspace["channels"], workspace["observations"], strict=True):
    np.testing.assert_array_equal(observed["data"], want["data", channel["name"], "nominal"][0, 1:-1])
    (signal,) = (sample for sample in channel["samples"] if sample["name"] == "ttbar")
    modifiers = {(m["name"], m["type"]): m["data"] for m in signal["modifiers"]}
    assert {name for name, _ in modifiers} == {"mu", "staterror_" + channel["name"], "jes", "jer", "muon_id", "b_tag", "pdf", "showers"}
    for name, side, variation in [("jes", "hi", "jes_up"), ("jes", "lo", "jes_down"), ("pdf", "lo", "pdf_down"), ("showers", "hi", "showers")]:
        varied = modifiers[name, "normsys"][side] * np.array(modifiers[name, "histosys"][side + "_data"])
        np.testing.assert_allclose(varied, want["ttbar", channel["name"], variation][0, 1:-1].clip(0), atol=1e-8)
print(len(want), "histograms agree")
