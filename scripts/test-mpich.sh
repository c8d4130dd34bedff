#!/usr/bin/env bash
# Builds terasweep against MPICH and runs the multi-rank tests under MPICH's launcher.
# MPICH is the one under $MPICH_PREFIX, or else conda-forge's, installed once.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=${MPICH_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/terasweep-mpich}
if [[ ! -x $prefix/bin/mpirun ]]; then
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "Set MPICH_PREFIX to an MPICH installation, or install micromamba to fetch one." >&2
    exit 1
  fi
  "$conda" create -q -y -p "$prefix" -c conda-forge mpich >&2
fi

# A conda prefix also holds other libraries, which must not hide the system's.
mpich=$PWD/build/mpich
mkdir -p "$mpich"/{include,lib}
ln -sf "$prefix"/include/mpi*.h "$mpich/include/"
ln -sf "$prefix"/lib/libmpi.so* "$mpich/lib/"
export CGO_CFLAGS="-O2 -g -I$mpich/include"
export CGO_LDFLAGS="-L$mpich/lib -Wl,-rpath,$prefix/lib"
export PATH=$prefix/bin:$PATH TERASWEEP_BIN=$mpich/terasweep

go build -o "$TERASWEEP_BIN" ./cmd/terasweep
if ! "$TERASWEEP_BIN" doctor --no-launch | grep 'MPICH'; then
  echo "$TERASWEEP_BIN was not linked against MPICH." >&2
  exit 1
fi
scripts/multi-rank-tests.sh "$@"
