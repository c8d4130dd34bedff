#!/usr/bin/env bash
# A synthetic colour survey of the whole sky, from plates to pyramid, at growing levels. Each is run on
# two ranks of one thread, beside what --dry-run predicted for it. LEVELS picks them; level 7 is a
# gigapixel and takes 20 GiB of disk, and each level takes four times that of the one before.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
layout=()
[[ ! -f $data/sky/dss-plate-centres.csv ]] || layout=(--layout "$data/sky/dss-plate-centres.csv")

# predicted LABEL gives a figure of the dry run in seconds or MiB.
predicted() {
  awk -v label="$1" 'BEGIN { split("s 1 min 60 h 3600 MiB 1 GiB 1024", pairs); for (i = 1; i < 10; i += 2) unit[pairs[i]] = pairs[i + 1] }
    index($0, label) == 1 { $0 = substr($0, length(label) + 1); print $1 * unit[$2] }' plan.txt
}

for level in ${LEVELS:-5 6 7}; do
  rm -rf survey out
  "$terasweep" synth sky -q --level "$level" --truth-every 0 "${layout[@]}" -o survey
  sky=("$terasweep" sky --plates survey/plates.csv --level "$level" --threads 1 -o out)
  "${sky[@]}" --dry-run --ranks 2 >plan.txt
  measure mpirun -n 2 "${sky[@]}"
  pixel=$(awk -v cpu="$cpu" -v level="$level" 'BEGIN { printf "%.0f", cpu * 1e9 / 4 ^ (level + 8) }')
  row "Colour survey, level $level" "$cpu" "its dry run" "$(predicted total)" \
    "synthetic; $pixel ns a pixel; $mib MiB a rank, predicted $(predicted Memory:)"
  cp plan.txt "plan-$level.txt"
  cp out/.terasweep/status.json "status-$level.json"
  if ((level == 6)); then
    two=$wall
    rm -rf out
    measure mpirun -n 1 "${sky[@]}"
    row "Colour survey, level $level, two ranks" "$two" "one rank" "$wall" "wall time"
    # Two runs that never wait for each other show the most that this machine's second core can give.
    one=$wall
    rm -rf out twin
    # shellcheck disable=SC2016
    measure sh -c '"$@" & "$@" -o twin && wait $!' sh "${sky[@]}"
    row "Colour survey, level $level, two runs at once" "$wall" "two in turn" "$(awk -v one="$one" 'BEGIN { print 2 * one }')" "wall time"
    rm -rf twin
  fi
done
rm -rf survey out
