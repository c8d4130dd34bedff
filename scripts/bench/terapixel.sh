#!/usr/bin/env bash
# The main job at its real cost for each pixel, on one thread. A patch of twelve raw pairs is made by this program and by
# release 0.1.0, in turn. Three pairs of full size are then made at level 12, and scaled to the whole sky: the
# phases that read the plates by 1,791 pairs, and the others by the pixels.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
python=$("$scripts/peers.sh")/python

if [[ ! -x release/terasweep ]]; then
  mkdir -p release
  git -C "$scripts/.." archive ac9f044 | tar -x -C release
  (cd release && scripts/go.sh build -o terasweep ./cmd/terasweep)
fi

[[ -f patch/plates.csv ]] || "$terasweep" synth sky -q --plate-size 5760 --fields 12 --near 150,30 --raw --truth-every 0 -o patch
# One range for both, so that their tiles can be compared.
sky=(sky -q --plates patch/plates.csv --level 10 --range "1730,4040" --threads 1)
ours=() theirs=()
for _ in 1 2; do
  rm -rf out earlier
  sync
  measure release/terasweep "${sky[@]}" -o earlier
  theirs+=("$cpu")
  earlier_mib=$(du -sm earlier | cut -f1)
  rm -rf earlier/stitch.zarr
  sync
  measure "$terasweep" "${sky[@]}" -o out
  ours+=("$cpu")
done
# The folder only grows, and the run has no scratch files, so its last size is its peak.
row "A patch of 7,622 tiles" "$(least "${ours[@]}")" "terasweep 0.1.0" "$(least "${theirs[@]}")" \
  "synthetic; $(du -sm out | cut -f1) MiB of disk for a pyramid of $(du -sm out/pyramid | cut -f1), 0.1.0 $earlier_mib; \
$("$python" "$scripts/bench/sky/tiles_differ.py" out/pyramid/10 earlier/pyramid/10); $mib MiB"
rm -rf out earlier

[[ -f full-size/plates.csv ]] || "$terasweep" synth sky -q --plate-size 23040 --fields 3 --near 150,30 --raw --truth-every 0 -o full-size
for tiles in png jpeg; do
  measure "$terasweep" sky -q --plates full-size/plates.csv --level 12 --tiles "$tiles" --threads 1 -o out
  row "Three full-size pairs, $tiles" "$cpu" "none" 0 "synthetic; $mib MiB; $("$python" "$scripts/bench/sky/terapixel.py" out)"
  rm -rf out
done
