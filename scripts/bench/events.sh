#!/usr/bin/env bash
# The ADL queries, the dimuon mass and the top-pairs example against compiled RDataFrame, in CPU seconds on one thread.
#
# The input is 2 million events of "synth events", which ROOT's hadd rewrites with zlib and with zstd and its
# importer turns into an RNTuple, in a warm cache.
# Neither time includes starting the program, which would favour terasweep: RDataFrame's is its event loop after
# a warm-up, and terasweep's is the run, from reading the header to adding up the histograms. Every bin of the two
# must agree. The MET histogram, query 8, the dimuon mass and the example without a cutflow take the best of three runs.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
cern=$("$scripts/cern-root.sh")
export PATH=$cern/bin:$PATH

read -ra flags < <(root-config --cflags --libs)
for peer in rdataframe top_pairs to_rntuple; do
  if [[ ! $peer -nt $scripts/bench/events/$peer.cpp ]]; then
    c++ -O3 -o $peer "$scripts/bench/events/$peer.cpp" "${flags[@]}" -lGenVector -lROOTNTupleUtil -Wl,-rpath,"$cern/lib" >&2
  fi
done
if [[ ! -e zstd.root ]]; then
  "$terasweep" synth events --events 2000000 --data-only -q -o synthetic
  hadd -O -f101 zlib.root synthetic/data_1.root >&2
  hadd -O -f505 partial.root synthetic/data_1.root >&2
  mv partial.root zstd.root
  rm -r synthetic
fi
"$terasweep" synth events --events 1000 --data-only -q -o small
if [[ ! -e rntuple.root ]]; then
  rm -f partial.root small-rntuple.root
  ./to_rntuple small/data_1.root small-rntuple.root >&2
  ./to_rntuple zstd.root partial.root >&2
  mv partial.root rntuple.root
fi

# ours ANALYSIS FILE... measures a run that has no earlier one to resume.
ours() {
  rm -rf results
  measure "$terasweep" events "$@" -o results --threads 1 -q
}
# run_cpu is the CPU time of the last run, without the program's start.
run_cpu() { "$terasweep" status results --json | grep -o '"cpu_seconds": *[0-9.]*' | tail -1 | tr -dc 0-9.; }
# best_of NAME FILE is the best time of the lines "NAME SECONDS" in FILE.
best_of() { awk -v name="$1" '$1 == name { print $2 }' "$2" | sort -g | sed -n 1p; }

adl=$scripts/../docs/examples/adl.events
queries=(q1 q2 q3 q4 q5 q6 q7 q8 dimuon)
for query in "${queries[@]}"; do
  # The example without its other histograms and regions. What only they use is then never read.
  awk -v RS= -v wanted="hist $query" '!/^region/ || index($0, wanted) { print; print "" }' "$adl" |
    awk -v wanted="hist $query" '!/^hist/ || index($0, wanted)' >"$query.events"
done
runs=("${queries[@]}" q1 q8 dimuon q1 q8 dimuon)
for compression in zlib zstd rntuple; do
  warm_up=small/data_1.root
  [[ $compression != rntuple ]] || warm_up=small-rntuple.root
  for query in "${runs[@]}"; do
    ours "$query.events" $compression.root
    echo "$query $(run_cpu)"
    echo "whole_$query $cpu"
    rm -rf "$query"
    mv results "$query"
  done >ours.txt
  ./rdataframe $warm_up $compression.root "${runs[@]}" >theirs.txt
  for query in "${queries[@]}"; do
    row "ADL $query, 2M events, $compression" "$(best_of "$query" ours.txt)" "RDataFrame, compiled" "$(best_of "$query" theirs.txt)" \
      "CPU, without either's start; $(best_of "whole_$query" ours.txt) s with terasweep's"
  done
done

# The example, without its skim, on a million collisions and five simulated samples of 250,000 events.
examples=$scripts/../docs/examples
cp "$examples"/top-pairs-*.json .
grep -v '^ *skim ' "$examples/top-pairs.events" >top-pairs.events
for events in 1000 1000000; do
  "$terasweep" synth events --challenge --events $events --compression zstd -q -o challenge-$events
done
for _ in 1 2 3; do
  ours top-pairs.events challenge-1000000
  theirs=$(./top_pairs challenge-1000 challenge-1000000 results/histograms.root)
  printf 'ours %s\ntheirs %s\n' "$(run_cpu)" "$theirs"
done >both.txt
note="CPU, without either's start"
theirs=$(./top_pairs challenge-1000 challenge-1000000 results/histograms.root cutflow)
row "Top pairs, 110 variations, zstd" "$(run_cpu)" "RDataFrame, compiled" "$theirs" "$note"
row "The same, against a peer without the cutflow" "$(best_of ours both.txt)" "RDataFrame, compiled" "$(best_of theirs both.txt)" "$note"

rm -rf tenfold
for i in {0..9}; do
  mkdir -p "tenfold/$i"
  cp challenge-1000000/{ttbar,jet_data_1}.root "tenfold/$i"
done
ours top-pairs.events tenfold/0
once=$cpu once_mib=$mib
ours top-pairs.events tenfold
row "Top pairs, ten copies of two samples" "$cpu" "ten times one copy" "$(awk "BEGIN { print 10 * $once }")" "CPU; $mib MiB, and $once_mib MiB on one"
rm -r tenfold/*

# Links and copies would count once. hadd gives each file its own UUID.
for compression in zstd rntuple; do
  for i in {0..9}; do hadd -f505 "tenfold/$i.root" $compression.root >&2; done
  ours q7.events $compression.root
  once=$cpu once_mib=$mib
  ours q7.events tenfold
  row "ADL q7, 20M events, $compression" "$cpu" "ten times its own 2M" "$(awk "BEGIN { print 10 * $once }")" "CPU; $mib MiB, and $once_mib MiB on 2M"
  rm tenfold/*
done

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
