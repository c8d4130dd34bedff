#!/usr/bin/env bash
# A synthetic colour survey of the whole sky, from plates to pyramid, at growing levels. Each is run on two ranks
# of one thread, beside what --dry-run predicted for it. LEVELS picks them. Level 8 is four gigapixels from raw
# plates, takes 20 GiB of disk, and is killed once in its pyramid. Level 9 makes JPEG tiles from the plates of level 8.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# predicted LABEL gives a figure of the dry run in seconds or MiB.
predicted() {
  awk -v label="$1" 'BEGIN { split("s 1 min 60 h 3600 MiB 1 GiB 1024", pairs); for (i = 1; i < 10; i += 2) unit[pairs[i]] = pairs[i + 1] }
    index($0, label) == 1 { $0 = substr($0, length(label) + 1); gsub(",", ""); print $1 * unit[$2] + ($2 ~ /^(h|min)$/ && $4 ~ /^(min|s)$/ ? $3 * unit[$4] : 0) }' plan.txt
}

# kill_in_pyramid COMMAND... ends the ranks with SIGKILL, half a minute into that phase.
kill_in_pyramid() {
  "$@" &
  local launcher=$!
  while kill -0 "$launcher" && ! grep -qs '"pyramid"' out/.terasweep/status.json; do sleep 1; done
  sleep 30
  pkill -KILL -P "$launcher"
  ! wait "$launcher"
}

for level in ${LEVELS:-5 6 7}; do
  plates=$((level < 8 ? level : 8)) options=() note=synthetic
  ((level < 8)) || options=(--raw)
  whole_sky "$plates" "${options[@]}"
  sky=("$terasweep" sky --plates "survey-$plates/plates.csv" --level "$level" --threads 1 -o out)
  ((level < 9)) || sky+=(--tiles jpeg) note+=", JPEG"
  rm -rf out
  "${sky[@]}" --dry-run --ranks 2 >plan.txt
  killed_cpu=0 killed_wall=0
  if ((level == 8)); then
    export -f kill_in_pyramid
    measure bash -c 'kill_in_pyramid "$@"' bash mpirun -n 2 "${sky[@]}"
    # mpirun does not wait for killed ranks, so their time comes from the run's last status.
    killed_cpu=$(tr -d ' \n' <out/.terasweep/status.json | sed -E 's/.*"nodes":\[[^}]*"cpu_seconds":([0-9.]+).*/\1/')
    killed_wall=$wall note+=", killed and resumed"
    killed_mib=$mib
  fi
  measure mpirun -n 2 "${sky[@]}"
  ((level != 8 || killed_mib < mib)) || mib=$killed_mib
  read -r cpu wall < <(awk 'BEGIN { print ARGV[1] + ARGV[2], ARGV[3] + ARGV[4] }' "$cpu" "$killed_cpu" "$wall" "$killed_wall")
  note+="; $(quotient "${cpu}e9" $((4 ** (level + 8)))) ns a pixel; wall $wall s, predicted $(predicted "Time: about")"
  note+="; $mib MiB a rank, predicted $(predicted Memory:); $(du -sm --apparent-size out | cut -f1) MiB of disk, predicted $(predicted Disk:)"
  row "Colour survey, level $level" "$cpu" "its dry run" "$(predicted total)" "$note"
  cp plan.txt "plan-$level.txt"
  cp out/.terasweep/status.json "status-$level.json"
  cp out/preview.png "preview-$level.png"
done
rm -rf out
