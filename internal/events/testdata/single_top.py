"""Checks the results of docs/examples/single-top.events against a plain loop over the events."""

import csv
import sys
from pathlib import Path

import numpy as np
import uproot

inputs, results = map(Path, sys.argv[1:])
CROSS_SECTIONS = {"data": None, "z_jets": 3000, "w_jets": 5500, "ttbar": 1000, "single_top": 500}


def momentum(pt, eta, phi, mass):
    p = pt * np.array([np.cos(phi), np.sin(phi), np.sinh(eta)])
    return np.append(p, np.sqrt(p @ p + mass**2))


def mass(jets):
    p = sum(momentum(*jet[:4]) for jet in jets)
    return np.sqrt(p[3] ** 2 - p[:3] @ p[:3])


def signal(arrays, shift, is_data):
    """Yields the event number, weight, W mass and top mass of each event in the signal region."""
    for values in zip(*arrays.values()):
        e = {name: np.asarray(value, float) for name, value in zip(arrays, values)}
        good = (e["Muon_pt"] > 25) & (e["Muon_pfRelIso03_all"] < 0.15)
        if not e["HLT_IsoMu24"] or good.sum() != 1 or e["MET_pt"] <= 25:
            continue
        mu_pt, mu_eta, mu_phi = (e["Muon_" + field][good][0] for field in ("pt", "eta", "phi"))
        jets = []
        for pt, eta, phi, m, tag in zip(*(e["Jet_" + field] for field in ("pt", "eta", "phi", "mass", "btag"))):
            scale = 1 + shift * (0.05 if pt < 30 else 0.03 if pt < 60 else 0.02)
            apart = np.hypot(eta - mu_eta, (phi - mu_phi + np.pi) % (2 * np.pi) - np.pi)
            if pt * scale > 30 and abs(eta) < 2.4 and apart > 0.4:
                jets.append((pt * scale, eta, phi, m * scale, tag))
        light = [jet for jet in jets if jet[4] <= 0.7]
        if len(jets) == 3 and len(light) == 2:
            weight = 1 if is_data else e["genWeight"] * [[0.995, 0.99], [1, 0.995]][int(mu_pt >= 50)][int(abs(mu_eta) >= 1.2)]
            yield e["event"], weight, mass(light), mass(jets)


histograms = uproot.open(results / "histograms.root")
with open(results / "cutflow.csv", encoding="utf-8-sig") as lines:
    cutflow = {(row["sample"], row["variation"]): row for row in csv.DictReader(lines) if row["cut"] == "one b-tag"}
simulated = 0
for sample, cross_section in CROSS_SECTIONS.items():
    arrays = uproot.concatenate(sorted(inputs.glob(sample + "*.root")), filter_name="/^(?!Track|Electron)/", library="np")
    scale = 10 * cross_section / arrays["genWeight"].astype(float).sum() if cross_section else 1
    for variation, shift in {"nominal": 0, "jes_up": 1, "jes_down": -1}.items():
        if shift and not cross_section:
            continue
        event, weight, w, top = np.array(list(signal(arrays, shift, not cross_section))).reshape(-1, 4).T
        suffix = "__" + variation if shift else ""
        got = histograms[f"{sample}/top_mass{suffix}"]
        np.testing.assert_allclose(got.values(), np.histogram(top, 25, (50, 425), weights=scale * weight)[0], atol=1e-8)
        np.testing.assert_allclose(got.variances(), np.histogram(top, 25, (50, 425), weights=(scale * weight) ** 2)[0], atol=1e-7)
        plane = np.histogram2d(w, top, 25, [(0, 250), (50, 425)], weights=scale * weight)[0]
        np.testing.assert_allclose(histograms[f"{sample}/w_against_top{suffix}"].values(), plane, atol=1e-8)
        assert int(cutflow[sample, variation]["events"]) == len(event)
        np.testing.assert_allclose(float(cutflow[sample, variation]["weighted"]), scale * weight.sum())
        if not shift:
            skim = uproot.open(results / sample / "signal.root")["Events"].arrays(library="np")
            np.testing.assert_array_equal(skim["event"], event)
            np.testing.assert_allclose(skim["weight"], weight)
            np.testing.assert_allclose(skim["w_mass"], w)
            assert all(len(pt) == 3 for pt in skim["jets_pt"])
            simulated += got.values() if cross_section else 0
            print(sample, len(event), "events")
assert simulated.sum() > 0
np.testing.assert_allclose(histograms["top_mass"].values(), simulated)
np.testing.assert_allclose(histograms["top_mass__lumi_up"].values(), 1.025 * simulated)
