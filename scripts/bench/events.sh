#!/usr/bin/env bash
# The ADL queries and the dimuon mass against compiled RDataFrame, in CPU seconds on one thread.
#
# The input is 2 million events of "synth events", which ROOT's hadd rewrites with zlib and with zstd, in a warm
# cache. Neither time includes starting the program, which would favour terasweep: RDataFrame's is its event loop after
# a warm-up, and terasweep's is the run, from reading the header to writing the histograms. Every bin of the two
# must agree. The MET histogram and the dimuon mass take the best of three runs.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
cern=$("$scripts/cern-root.sh")
peer=$scripts/bench/events/rdataframe.cpp
export PATH=$cern/bin:$PATH

if [[ ! rdataframe -nt $peer ]]; then
  read -ra flags < <(root-config --cflags --libs)
  c++ -O3 -o rdataframe "$peer" "${flags[@]}" -lGenVector -Wl,-rpath,"$cern/lib" >&2
fi
if [[ ! -e zstd.root ]]; then
  "$terasweep" synth events --events 2000000 --data-only -q -o synthetic
  hadd -O -f101 zlib.root synthetic/data_1.root >&2
  hadd -O -f505 partial.root synthetic/data_1.root >&2
  mv partial.root zstd.root
  rm -r synthetic
fi
"$terasweep" synth events --events 1000 --data-only -q -o small

# ours ANALYSIS FILE... measures a run that has no earlier one to resume.
ours() {
  rm -rf results
  measure "$terasweep" events "$@" -o results --threads 1 -q
}
# best_of NAME FILE is the best time of the lines "NAME SECONDS" in FILE.
best_of() { awk -v name="$1" '$1 == name { print $2 }' "$2" | sort -g | sed -n 1p; }

adl=$scripts/../docs/examples/adl.events
queries=(q1 q2 q3 q4 q5 q6 q7 q8 dimuon)
for query in "${queries[@]}"; do
  # The example without its other histograms and regions. What only they use is then never read.
  awk -v RS= -v wanted="hist $query" '!/^region/ || index($0, wanted) { print; print "" }' "$adl" |
    awk -v wanted="hist $query" '!/^hist/ || index($0, wanted)' >"$query.events"
done
runs=("${queries[@]}" q1 dimuon q1 dimuon)
for compression in zlib zstd; do
  for query in "${runs[@]}"; do
    ours "$query.events" $compression.root
    echo "$query $("$terasweep" status results --json | grep -o '"cpu_seconds": *[0-9.]*' | tail -1 | tr -dc 0-9.)"
    echo "whole_$query $cpu"
    rm -rf "$query"
    mv results "$query"
  done >ours.txt
  ./rdataframe small/data_1.root $compression.root "${runs[@]}" >theirs.txt
  for query in "${queries[@]}"; do
    row "ADL $query, 2M events, $compression" "$(best_of "$query" ours.txt)" "RDataFrame, compiled" "$(best_of "$query" theirs.txt)" \
      "CPU, without either's start; $(best_of "whole_$query" ours.txt) s with terasweep's"
  done
done

rm -rf tenfold
mkdir tenfold
# Links and copies would count once. hadd gives each file its own UUID.
for i in {0..9}; do hadd -f505 "tenfold/$i.root" zstd.root >&2; done
ours q7.events zstd.root
once=$cpu once_mib=$mib
ours q7.events tenfold
row "ADL q7, 20M events, zstd" "$cpu" "ten times its own 2M" "$(awk "BEGIN { print 10 * $once }")" "CPU; $mib MiB, and $once_mib MiB on 2M"

# variations SCALE... writes a selection of jets and muons, with a variation of the jet energy for each scale after the first.
variations() {
  echo "calibrate Jet.pt *= $1, Jet.mass *= $1"
  shift
  for scale in "$@"; do echo "vary jes${scale/./_}: Jet.pt *= $scale, Jet.mass *= $scale"; done
  cat <<'END'
object muons = Muon where pt > 25
object jets = j in Jet where j.pt > 30 and all(dR(j, m) > 0.4 for m in muons)
cut count(muons) == 1
hist scalar_sum(100, 0, 500) = sum(jets.pt)
cut count(jets) >= 3
hist top_mass(100, 0, 500) = mass(argmin(combinations(jets, 3), abs(mass - 172.5)))
END
}
scales=(0.95 0.96 0.97 0.98 0.99 1.01 1.02 1.03 1.04 1.05)
apart=0
for scale in "${scales[@]}"; do
  variations "$scale" >query.events
  ours query.events zstd.root
  apart=$(awk "BEGIN { print $apart + $cpu }")
done
variations 1 "${scales[@]}" >query.events
ours query.events zstd.root
row "Ten variations and the nominal in one pass" "$cpu" "its own ten runs" "$apart" "CPU"

for _ in 1 2 3; do
  ours q1.events small/data_1.root
  echo "first $wall"
done >ours.txt
cp results/histograms.root q1
measure ./rdataframe small/data_1.root small/data_1.root q1
row "First result, 1,000 events" "$(best_of first ours.txt)" "RDataFrame, compiled" "$wall" "wall, whole processes"
