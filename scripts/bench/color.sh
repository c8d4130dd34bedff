#!/usr/bin/env bash
# color on one synthetic pair of 23040 x 23040 raw plates, by CPU time, from compressed tiles to a PNG: every tile is decoded
# once to be measured and once more to be painted. The Terapixel paper's 5,100 core-seconds a pair are quoted, not run here:
# they were for real plates on the cluster of 2010. One pair is too few for a flat, so its pixels are multiplied by a flat of ones.
# Then 30 and 300 small pairs, to show that the cost follows the number of plates.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"

"$terasweep" synth sky -q --truth-every 0 --plate-size 23040 --fields 1 --raw -o pair
for fields in 30 300; do
  "$terasweep" synth sky -q --truth-every 0 --level 6 --fields $fields --near 190,30 -o "fields$fields"
done

color() {
  rm -rf out
  measure "$terasweep" color --plates "$1/plates.csv" -o out
  rm -r out
}

color pair
row "color, one raw 23040² pair (CPU)" "$cpu" "Terapixel paper, 2010 hardware" 5100 "$mib MiB; $wall s on $(nproc) cores"
color fields30
usual=$cpu
color fields300
row "color, 300 pairs at level 6 (CPU)" "$cpu" "ten times 30 pairs" "$(awk "BEGIN { print 10 * $usual }")" "$mib MiB"
