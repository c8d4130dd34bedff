#!/usr/bin/env bash
# solve --seams zero on a synthetic 4096 x 4096 mosaic of 40 sources, one thread, against the same equations in hypre's PFMG
# (red-black V(1,1), non-Galerkin, the fewest cycles that reach the tolerance) and scipy's DCT (float32, in place).
# Errors are the largest, in grey levels, against a float64 DCT. The peers start from the right-hand side in memory, and hypre's
# matrix is assembled before its clock starts. terasweep's times are those of the whole process, the mean of ten runs.
# Rows marked "no I/O" are user CPU time for both sides; the others add the kernel's, but for the two ranks, which are wall time.
# TERASWEEP_LONG=1 adds the level-12 sphere, which takes some minutes and 5 GB of disk.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"

python=$("$scripts/peers.sh")/python
peer() { OMP_NUM_THREADS=1 "$python" "$scripts/bench/solver/peers.py" "$@"; }
pfmg() { OMP_NUM_THREADS=1 ./pfmg 4096 "$1" small/rhs.f64 pfmg.f64; }

# solve RUNS FOLDER OPTION... sets user and cpu to the mean of some runs, and mib.
solve() {
  local runs=$1 folder=$2 TIMEFORMAT='%3U %3S'
  for _ in $(seq "$runs"); do
    rm -f out.npy
    { time /usr/bin/time -f %M -o solve.rss "$terasweep" solve "$folder/pixels.npy" --labels "$folder/labels.npy" \
      --seams zero --threads 1 -q -o out.npy "${@:3}"; } 2>&1
  done >solve.times
  read -r user cpu < <(awk '{ u += $1; s += $2 } END { print u / NR, (u + s) / NR }' solve.times)
  mib=$(($(<solve.rss) / 1024))
}

"$terasweep" synth mosaic --size 4096 --sources 40 -q -o small
"$terasweep" synth mosaic --size 12928 --sources 400 -q -o large
mpicc -O2 -I/usr/include/hypre -o pfmg "$scripts/bench/solver/pfmg.c" -lHYPRE
if [[ ! -s cycles || small/pixels.npy -nt cycles ]]; then
  peer exact small
  for ((n = 3; n < 20; n++)); do
    pfmg $n >/dev/null
    if awk 'BEGIN { exit !(ARGV[1] <= 0.5) }' "$(peer error small pfmg.f64)"; then break; fi
  done
  echo $n >cycles
fi

read -r hypre_user hypre_cpu < <(pfmg "$(<cycles)")
hypre_error=$(peer error small pfmg.f64)
read -r dct_user dct_error < <(peer dct small)
read -r copy bandwidth < <(peer copy 4096)

solve 10 small
error=$(peer error small out.npy) small_cpu=$cpu
row "solve 4096², whole process" "$cpu" "hypre PFMG" "$hypre_cpu" "error $error, hypre $hypre_error in $(<cycles) cycles; $mib MiB"
row "solve 4096², no I/O" "$user" "hypre PFMG" "$hypre_user" "error $error, hypre $hypre_error"
row "solve 4096², no I/O" "$user" "scipy DCT" "$dct_user" "error $error, scipy $dct_error"
row "solve 4096², no I/O" "$user" "one copy of the result" "$copy" "memory bandwidth $bandwidth GB/s"
solve 3 small --stored-level 0
row "solve 4096², --stored-level 0, no I/O" "$user" "hypre PFMG" "$hypre_user" "error $(peer error small out.npy); $mib MiB"
solve 1 large
row "solve 12928², 400 sources" "$cpu" "ten times 4096²" "$(awk "BEGIN { print 10 * $small_cpu }")" "$mib MiB"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
for ranks in 1 2; do
  rm -f out.npy
  measure mpirun -n $ranks "$terasweep" solve large/pixels.npy --labels large/labels.npy --gradient-scale 1.5 --tolerance 0.005 \
    --memory 4096 --threads 1 -o out.npy
  walls[ranks]=$wall sums[ranks]=$(cksum <out.npy)
done
[[ ${sums[1]} == "${sums[2]}" ]]
row "dense solve 12928², 2 ranks, wall" "${walls[2]}" "1 rank" "${walls[1]}" "same bytes; start-up and I/O included"
rm out.npy pfmg.f64

if [[ -n ${TERASWEEP_LONG:-} ]]; then
  TERASWEEP_DATA=$data TMPDIR=$PWD "$scripts/go.sh" test -C "$scripts/.." ./internal/sky/seamless -run TestTerapixelOfRealPlates -count 1 -timeout 0 -v >terapixel.log
  read -r seconds notes < <(sed -n 's/.*summary: //p' terapixel.log)
  echo "| solve a level-12 sphere, one channel | $seconds | none | | | $notes |"
fi
