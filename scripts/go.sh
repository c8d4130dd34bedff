#!/usr/bin/env bash
# Runs go against the MPI whose mpicc is on PATH, such as a conda environment's or a cluster module's.
set -euo pipefail
mpicc=$(PATH=$PATH:/usr/lib64/openmpi/bin command -v "${MPICC:-mpicc}" || true)

# The sources already name the paths of Debian's Open MPI on x86-64.
if [[ -n $mpicc ]] && flags=$("$mpicc" -show 2>/dev/null) && [[ $flags != *-L/usr/lib/x86_64-linux-gnu/openmpi/lib* ]]; then
  export CGO_CFLAGS=${CGO_CFLAGS:--O2 -g} CGO_LDFLAGS=${CGO_LDFLAGS:-}
  for flag in $flags; do
    case $flag in
      -I*) CGO_CFLAGS+=" $flag" ;;
      -L*) CGO_LDFLAGS+=" $flag -Wl,-rpath,${flag#-L}" ;;
    esac
  done
fi
exec go "$@"
