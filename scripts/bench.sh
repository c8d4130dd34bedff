#!/usr/bin/env bash
# Runs the named benchmarks of scripts/bench, or all of them, and prints one table.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=${TERASWEEP_BENCH:-$here/../build/bench}
names=("$@")
((${#names[@]})) || mapfile -t names < <(basename -s .sh "$here"/bench/*.sh | grep -vx lib)

echo "| Job | terasweep, s | Peer | Peer, s | Ratio | Error, memory and notes |"
echo "|---|---|---|---|---|---|"
for name in "${names[@]}"; do
  "$here/bench/$name.sh" "$work/$name"
done
