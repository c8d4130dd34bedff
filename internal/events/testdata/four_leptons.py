"""Checks the results of docs/examples/four-leptons.events against a plain loop over the events."""

import sys
from itertools import combinations

import numpy as np
import uproot

results, *files = sys.argv[1:]
arrays = uproot.concatenate(files, filter_name=["lep_*", "trig?", "eventNumber"], library="np")
masses, higgs = [], []
for values in zip(*arrays.values()):
    e = {name.removeprefix("lep_"): np.asarray(value, float) for name, value in zip(arrays, values)}
    pt = e["pt"]
    (good,) = np.nonzero((pt > 7000) & (e["ptcone30"] / pt < 0.3) & (e["etcone20"] / pt < 0.3))
    if not (e["trigE"] or e["trigM"]) or len(good) != 4 or pt[good].max() <= 20000:
        continue
    p = np.array([e["E"], pt * np.cos(e["phi"]), pt * np.sin(e["phi"]), pt * np.sinh(e["eta"])]).T / 1000

    def mass(leptons, p=p):
        total = p[list(leptons)].sum(axis=0)
        return np.sqrt(max(0, total[0] ** 2 - total[1:] @ total[1:]))

    pairs = [(a, b) for a, b in combinations(good, 2) if e["type"][a] == e["type"][b] and e["charge"][a] != e["charge"][b]]
    if pairs and tuple(sorted(set(good) - set(min(pairs, key=lambda pair: abs(mass(pair) - 91.19))))) in pairs:
        masses.append(mass(good))
        if 115 < masses[-1] < 135:
            higgs.append(e["eventNumber"])

assert len(higgs) > 10
np.testing.assert_array_equal(uproot.open(results + "/histograms.root")["m4l"].values(), np.histogram(masses, 34, (80, 250))[0])
np.testing.assert_array_equal(uproot.open(results + "/higgs.root")["mini"]["eventNumber"].array(library="np"), higgs)
print(len(masses), "candidates,", len(higgs), "near the Higgs mass")
