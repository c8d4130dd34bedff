#!/usr/bin/env bash
# Runs the tests of the packages that start real ranks, with the mpirun on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
export TERASWEEP_BIN=${TERASWEEP_BIN:-$PWD/bin/terasweep}
"$TERASWEEP_BIN" doctor
go test -count=1 -timeout 20m "$@" ./mpi ./jobs ./internal/{cluster/doctor,sweep,solve,sky}
