#!/usr/bin/env bash
# What more ranks cost. The whole synthetic sky at level 5 runs on 1 to 64 ranks of one thread, however few the cores, and
# all their CPU time is added up. At level 6, two ranks are set against two runs that never wait for each other, which
# show the most that the machine's second core can give.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# busiest FIELD is that of the busiest rank in the run's status.
busiest() { tr -d ' \n' <out/.terasweep/status.json | sed -E 's/.*"busiest_rank":\{[^}]*"'"$1"'":([0-9.]+).*/\1/'; }

most_tasks() {
  "$terasweep" status out --csv - |
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "rank") back = NF - i; next }
      /^(stitch|pyramid),/ { tasks[$(NF - back)]++; all++ }
      END { for (rank in tasks) if (tasks[rank] > most) most = tasks[rank]; print most " of " all }'
}

whole_sky 5
sky=("$terasweep" sky -q --plates survey-5/plates.csv --level 5 --threads 1)
for ranks in ${RANKS:-1 2 8 16 64}; do
  rm -rf out
  measure mpirun --oversubscribe -n "$ranks" "${sky[@]}" -o out
  alone=${alone:-$cpu}
  row "Level 5 on $ranks ranks" "$cpu" "one rank" "$alone" "$(quotient "$cpu" "$alone") times the CPU; busiest rank: $(quotient "$(busiest cpu_seconds)" 1) s, \
$(most_tasks) drawing tasks, $(quotient "$(busiest sent_bytes)" 1048576) MiB sent, $mib MiB"
done

whole_sky 6
sky=("$terasweep" sky -q --plates survey-6/plates.csv --level 6 --threads 1)
rm -rf out twin
# shellcheck disable=SC2016
measure sh -c '"$@" -o out & "$@" -o twin && wait $!' sh "${sky[@]}"
each=$(quotient "$wall" 2)
rm -rf out twin
measure mpirun -n 2 "${sky[@]}" -o out
row "Level 6 on two ranks, wall" "$wall" "half of two runs at once" "$each" "synthetic"
rm -rf out
