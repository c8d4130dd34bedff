#!/usr/bin/env bash
# What the farm itself costs per file. Each tool copies 500 files of 4 KiB with cat, two at a time, into a result of
# its own, and archives the input. GNU parallel does it with a job log, but gives no claims, leases or flushes to disk.
# Figures are CPU seconds with children; the notes add wall time, which for the farm is mostly the disk's flushes.
# The last two rows are ten times the files, and the CPU of a worker that waits 20 s at an empty inbox.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"

fill() {
  rm -rf inbox out jobs.log
  mkdir inbox
  head -c $(($1 * 4096)) /dev/zero | split -d -a 5 -b 4096 - inbox/
  sync -f .
}

expect_done() {
  [[ $(find out/results -name copy -size 4096c | wc -l) == "$1" && $(find out/archive -type f | wc -l) == "$1" ]]
}

farm=("$terasweep" farm --run 'cat {} > {out}/copy' --inbox inbox -o out --threads 2 --settle 0s)

fill 500
mkdir -p out/{results,archive}
measure parallel --will-cite -j 2 --joblog jobs.log \
  'mkdir out/results/{/} && cat {} > out/results/{/}/copy && mv {} out/archive/' ::: inbox/*
expect_done 500
peer_cpu=$cpu peer_wall=$wall

fill 500
measure "${farm[@]}" --drain
expect_done 500
row "farm, 500 small files" "$cpu" "GNU parallel" "$peer_cpu" "wall $wall s against $peer_wall s; $mib MiB"
small_cpu=$cpu small_wall=$wall

fill 5000
measure "${farm[@]}" --drain
expect_done 5000
row "farm, ten times the files" "$cpu" "10 x the row above" "$(awk "BEGIN { print 10 * $small_cpu }")" \
  "wall $wall s against 10 x $small_wall s; $mib MiB"

rm -rf inbox out
mkdir inbox
# shellcheck disable=SC2016  # The inner shell expands these.
measure sh -c 'timeout --preserve-status 20 "$@"; [ $? = 75 ]' sh "${farm[@]}"
row "farm, idle for 20 s" "$cpu" "1% of a core" 0.2 "start-up included; $mib MiB"
rm -rf inbox out
