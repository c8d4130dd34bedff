#!/usr/bin/env bash
# What the sweep engine costs.
#
# Trivial commands: CPU seconds, children included, to run /bin/true once on each of 3,000 files, on all cores. Against
# xargs -n1 -P, the best of three alternating runs; against GNU parallel with a job log, one run. terasweep also keeps its
# journal and each command's output, and writes its report.
# Uneven tasks: wall seconds for 160 sleeps of 0.05 to 0.5 s on 4 ranks of 2 threads, less the start of MPI, against
# their sum over 8 plus the longest.
# In-process tasks: CPU seconds for 2,500,000 empty tasks of package jobs, against ten times those for 250,000.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir -p files
(cd files && seq 3000 | xargs touch)
find files -type f >list
ours=1e9 theirs=1e9
for _ in 1 2 3; do
  rm -rf run
  measure "$terasweep" sweep --run '/bin/true {}' files -o run
  ours=$(least "$ours" "$cpu")
  measure xargs -a list -n1 -P "$(nproc)" /bin/true
  theirs=$(least "$theirs" "$cpu")
done
row "sweep, 3,000 trivial commands" "$ours" xargs "$theirs" "CPU"
measure parallel --will-cite --joblog joblog -a list /bin/true
row "sweep, 3,000 trivial commands" "$ours" "GNU parallel --joblog" "$cpu" "CPU"

awk 'BEGIN { print "seconds"; for (i = 0; i < 160; i++) print 0.05 + 0.45 * (i * 61 % 160) / 159 }' >uneven.csv
rm -rf run
OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
  measure mpirun --oversubscribe --bind-to none -n 4 "$terasweep" sweep --run 'sleep {seconds}' --rows uneven.csv --threads 2 -o run
wall=$("$terasweep" status run --json | grep -o '"wall_seconds":[0-9.]*' | cut -d: -f2)
row "sweep, task times that vary 10x" "$wall" "ideal plus one longest task" "$(awk 'NR > 1 { sum += $1 } END { print sum / 8 + 0.5 }' uneven.csv)" "wall"

"$scripts/go.sh" test -C "$scripts/.." -trimpath -c -o "$PWD/jobs.test" ./jobs
rm -rf run
measure ./jobs.test empty 250000 run
small=$(awk -v cpu="$cpu" 'BEGIN { print 10 * cpu }') small_mib=$mib
rm -rf run
measure ./jobs.test empty 2500000 run
rm -rf run
row "2,500,000 in-process tasks" "$cpu" "10 x 250,000 tasks" "$small" "CPU; $mib MiB, and $small_mib MiB for 250,000"
