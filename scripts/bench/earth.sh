#!/usr/bin/env bash
# One full MODIS granule (2030 x 1354 pixels) to one tile of 1200 x 1200 cells, nearest within 5 km,
# against pyresample's kd_tree.resample_nearest. The geolocation is real and the field synthetic.
# Both are whole processes on one thread, which read the granule and write compressed netCDF; the
# times are CPU seconds, the best of three. terasweep interpolates the 5 km geolocation, and
# pyresample is handed the result. Then a synthetic job is run for 3 days and for 30.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
python=$("$scripts/peers.sh")/python
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# compare LABEL HHMM TILE
compare() {
  local ours=() theirs=() calls=() peak
  [[ -f $2/lat.npy ]] || "$python" "$scripts/bench/earth/granule.py" "$data"/earth/swath/MOD05_L2.A2019336."$2".*.hdf "$2"
  for _ in 1 2 3; do
    rm -rf tiles
    measure "$terasweep" reproject "$2" --var Water_Vapor_Near_Infrared --tiles "$3" --radius 5000 --threads 1 -o tiles
    ours+=("$cpu") peak=$mib
    measure "$python" "$scripts/bench/earth/peer.py" "$2" "$3" 5000
    theirs+=("$cpu") calls+=("$(tail -1 measure.log)")
  done
  agreement=$("$python" "$scripts/bench/earth/agree.py" tiles/*/*/"$3".nc)
  row "reproject a granule, $1 (CPU)" "$(least "${ours[@]}")" pyresample "$(least "${theirs[@]}")" \
    "$peak MiB in the largest process, against $mib; $agreement"
  row "the same" "$(least "${ours[@]}")" "pyresample's call alone" "$(least "${calls[@]}")" "the peer's start, reading and writing are left out"
}

compare "at 65 N" 0000 h16v02
compare "at the pole" 0005 h17v00

# job DAYS
job() {
  "$terasweep" synth earth --days "$1" --tiles 2 --size 240 -q -o "days$1"
  rm -rf et
  measure "$terasweep" earth "days$1/job.toml" --threads 1 -o et
}

job 3
short=$cpu short_mib=$mib
job 30
row "earth, 30 synthetic days of 2 tiles (CPU)" "$cpu" "ten times 3 days" "$(awk "BEGIN { print 10 * $short }")" "$mib MiB in the largest process, against $short_mib"
rm -rf et tiles peer.nc
