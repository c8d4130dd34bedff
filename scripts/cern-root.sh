#!/usr/bin/env bash
# Installs CERN's ROOT from conda-forge, once, and prints its prefix. It takes some 3 GB, so only the
# events benchmark and the long tests use it.
set -euo pipefail
prefix=${TERASWEEP_CERN_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/terasweep-cern-root}

if [[ ! -e $prefix/installed.txt ]]; then
  echo "Installing ROOT in $prefix" >&2
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "ROOT comes from conda-forge: install micromamba" >&2
    exit 1
  }
  "$conda" create -q -y -p "$prefix" -c conda-forge root_base cxx-compiler >&2
  touch "$prefix/installed.txt"
fi
echo "$prefix"
