#!/usr/bin/env bash
# NCO scripts against bash, by wall time, in the shape of the SWAMP paper's: for each of two passes a day, ncap2 masks
# a wind field and ncwa averages it, and ncrcat joins each half year. Once with a temporary name for each pass, once
# with one name for all. The two must leave the same bytes. Commands have -h, which lets terasweep spare NCO its
# temporary file.
#
# The paper's 7,300 passes (14,620 commands) take about 25 minutes here: run this with PASSES=7300. By default 300
# passes run, and the analysis of all 7,300 is set against bash's time scaled up from those.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
passes=${PASSES:-300}

ncks -h -O -d time,0 "$data/earth/model/uas_rectilinear_grid_2D.nc" wind.nc
ncks -h -A -d time,0 "$data/earth/model/vas_rectilinear_grid_2D.nc" wind.nc
cat >resample.sh <<'END'
passes=$1 temporary=$2
for ((first = 0; first < passes; first += 365)); do
  half=$(printf %03d $((first / 365)))
  for pass in $(seq $first $((first + 365 < passes ? first + 364 : passes - 1))); do
    name=$(printf %06d $pass)
    mask=${temporary:-mask_$name.nc}
    ncap2 -h -O -s "speed=sqrt(uas^2+vas^2)*(sin(lon/57.3+$pass)>0)" ../wind.nc $mask
    ncwa -h -O -v speed -a lon $mask mean_${half}_$name.nc
  done
  ncrcat -h -O mean_${half}_*.nc half_$half.nc
  rm -f mask_*.nc mean_${half}_*.nc
done
END

# fresh FOLDER COMMAND... measures a command in an empty folder.
fresh() {
  rm -rf "$1" && mkdir "$1" && cd "$1"
  measure "${@:2}"
  rm measure.*
  cd ..
}

commands=$((2 * passes + (passes + 364) / 365))
for temporary in tmp.nc ""; do
  fresh bash bash ../resample.sh "$passes" "$temporary"
  peer=$wall peer_cpu=$cpu
  fresh ours "$terasweep" script ../resample.sh "$passes" "$temporary"
  diff -r -x .terasweep bash ours >&2
  row "script, $commands NCO commands${temporary:+, one temporary name}" "$wall" bash "$peer" "CPU $cpu s, bash $peer_cpu s; $(nproc) cores"
done

cd ours
measure "$terasweep" script ../resample.sh "$passes" ""
cd ..
row "script, the same again" "$wall" bash "$peer" "nothing is redone"

fresh plan "$terasweep" script --dry-run ../resample.sh 7300 ""
whole=$(awk "BEGIN { print $peer * 7300 / $passes }")
row "script, analysis of 14,620 commands" "$wall" "bash, scaled from $commands" "$whole" "$(awk "BEGIN { printf \"%.2f%%\", 100 * $wall / $whole }") of bash's time; $mib MiB"
usual=$cpu
fresh plan "$terasweep" script --dry-run ../resample.sh 73000 ""
row "script, analysis of 146,200 commands (CPU)" "$cpu" "ten times the above" "$(awk "BEGIN { print 10 * $usual }")" "$mib MiB"
