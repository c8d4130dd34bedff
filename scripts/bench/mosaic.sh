#!/usr/bin/env bash
# The mosaic command against SWarp at its best: CPU time on one thread, files included, the best of three runs.
# The job is 24 synthetic exposures of 768 x 768 pixels, co-added with clipping and a Lanczos kernel. SWarp is
# given the true scales and weights, which terasweep finds for itself. Then ten times the frames, on the same grid.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
night=("$("$scripts/peers.sh")/python" "$scripts/bench/mosaic/night.py")
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

rm -rf shallow deep
"${night[@]}" make shallow 768 6
best "$terasweep" mosaic shallow/frames --like shallow/grid.hdr --zero-point 25 --threads 1 -o out.fits
ours=$cpu note="synthetic; $mib MiB; $("${night[@]}" check shallow out.fits)"
ln shallow/frames/*.fits shallow/swarp
cp shallow/grid.hdr out.head
best "$(command -v SWarp || command -v swarp)" shallow/swarp/???.fits -NTHREADS 1 -COMBINE_TYPE CLIPPED -RESAMPLING_TYPE LANCZOS3 \
  -BACK_SIZE 1024 -WEIGHT_TYPE MAP_WEIGHT -RESCALE_WEIGHTS N -GAIN_DEFAULT 1e6 -WRITE_XML N -IMAGEOUT_NAME out.fits -WEIGHTOUT_NAME weight.fits
row "Co-add 24 frames" "$ours" SWarp "$cpu" "$note; SWarp: $("${night[@]}" check shallow out.fits)"
rm -r shallow out.head weight.fits

"${night[@]}" make deep 768 60
best "$terasweep" mosaic deep/frames --like deep/grid.hdr --zero-point 25 --threads 1 -o out.fits
row "Co-add 240 frames" "$cpu" "ten times 24" "$(awk -v one="$ours" 'BEGIN { print 10 * one }')" "synthetic; $mib MiB; $("${night[@]}" check deep out.fits)"
rm -r deep out.fits out.report
