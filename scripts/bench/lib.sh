# shellcheck shell=bash disable=SC2034
# Shared by the benchmarks: enters the work folder and defines measure, least, best and row.
set -euo pipefail
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
terasweep=${TERASWEEP_BIN:-$scripts/../bin/terasweep}
data=$(realpath -m "${TERASWEEP_DATA:-$scripts/../../shared/data}")
"$scripts/setup.sh" build bench
mkdir -p "${1:?usage: $0 WORKDIR}"
cd "$1"

# measure COMMAND... sets cpu and wall (seconds, children included) and mib (peak resident memory).
measure() {
  local TIMEFORMAT='%3U %3S %3R' times
  if ! times=$({ time /usr/bin/time -f %M -o measure.rss "$@" >measure.log 2>&1; } 2>&1); then
    cat measure.log >&2
    return 1
  fi
  read -r cpu wall < <(awk '{ print $1 + $2, $3 }' <<<"$times")
  mib=$(($(tail -1 measure.rss) / 1024))
}

# least NUMBER... prints the smallest.
least() { printf '%s\n' "$@" | sort -g | sed -n 1p; }

# best COMMAND... is measure on a command that writes out, or out.fits and its report, at its fastest of three runs.
best() {
  local times=()
  for _ in 1 2 3; do
    rm -rf out out.fits out.report
    measure "$@"
    times+=("$cpu")
  done
  cpu=$(least "${times[@]}")
}

# row JOB OUR_SECONDS PEER PEER_SECONDS NOTE prints a table row with the ratio.
row() {
  awk 'BEGIN { printf "| %s | %.3g | %s | %.4g | %.2fx | %s |\n", ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[4] / ARGV[2], ARGV[5] }' "$@"
}

# quotient A B prints A / B to three digits.
quotient() { awk 'BEGIN { printf "%.3g", ARGV[1] / ARGV[2] }' "$@"; }

# whole_sky LEVEL [OPTION...] makes the synthetic plates of the whole sky in survey-LEVEL, on the real layout if the data folder has it.
whole_sky() {
  local level=$1 layout=()
  shift
  [[ ! -f $data/sky/dss-plate-centres.csv ]] || layout=(--layout "$data/sky/dss-plate-centres.csv")
  [[ -f survey-$level/plates.csv ]] || "$terasweep" synth sky -q --level "$level" --truth-every 0 "${layout[@]}" "$@" -o "survey-$level"
}
