#!/usr/bin/env bash
# The whole sky command against its peers: CPU time of each process on one thread, files included.
# Orion is the ten 2MASS frames, unzipped, to level 12. toasty tiles them and leaves the seams; Montage
# matches backgrounds into one flat image; SWarp only adds them. The all-sky job is a noisy synthetic
# 8192 x 4096 JPEG to level 4. terasweep and SWarp take the best of three runs, being short.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
peers=$("$scripts/peers.sh")
here=$scripts/bench/sky
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

rm -rf peer
if [[ -d $data/sky/2mass ]]; then
  mkdir -p frames
  for frame in "$data"/sky/2mass/*.fits; do zcat "$frame" >"frames/$(basename "$frame")"; done
  best "$terasweep" sky frames --level 12 --threads 1 -o out
  ours=$cpu note="$("$peers/python" "$here/seams.py" "$terasweep" out frames/*.fits); $mib MiB"
  measure "$peers/python" "$here/peers.py" orion peer/toasty frames/*.fits
  row "Orion to level 12" "$ours" toasty "$cpu" "$note"
  measure "$here/montage.sh" frames peer/montage
  row "Orion to level 12" "$ours" Montage "$cpu" "Montage makes one flat image"
  best "$(command -v SWarp || command -v swarp)" frames/*.fits -NTHREADS 1 -SUBTRACT_BACK N -RESAMPLING_TYPE BILINEAR \
    -COMBINE_TYPE AVERAGE -WRITE_XML N -IMAGEOUT_NAME peer/swarp.fits -WEIGHTOUT_NAME peer/weight.fits
  row "Orion to level 12" "$ours" SWarp "$cpu" "SWarp makes one flat image, bilinear, with the seams left in"
else
  echo "No data folder at $data, so no Orion rows." >&2
fi

[[ -f map.jpg ]] || "$peers/python" "$here/peers.py" map map.jpg
best "$terasweep" sky map.jpg --level 4 --threads 1 -o out
ours=$cpu note="synthetic; $mib MiB"
# shellcheck disable=SC2016
measure sh -c '"$0" tile-allsky --projection plate-carree --outdir peer/map -j1 map.jpg 4 && "$0" cascade -j1 --start 4 peer/map' "$peers/toasty"
row "All-sky JPEG to level 4" "$ours" toasty "$cpu" "$note"
rm -rf out peer
