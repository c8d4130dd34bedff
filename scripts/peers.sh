#!/usr/bin/env bash
# Installs the Python peers, once, and prints the folder that holds their programs.
set -euo pipefail
prefix=${TERASWEEP_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/terasweep-peers}
mapfile -t packages < <(grep -v '^#' "$(dirname "$0")/packages/peers.txt")

if [[ "$(cat "$prefix/installed.txt" 2>/dev/null)" != "${packages[*]}" ]]; then
  echo "Installing the Python peers in $prefix" >&2
  conda=$(command -v micromamba || command -v mamba || command -v conda || true)
  if [[ -n $conda ]]; then
    verb=create
    [[ ! -d $prefix/conda-meta ]] || verb=install
    "$conda" "$verb" -q -y -p "$prefix" -c conda-forge python=3.13 "${packages[@]}" >&2
  else
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install -q "${packages[@]}" >&2
  fi
  echo "${packages[*]}" >"$prefix/installed.txt"
fi
echo "$prefix/bin"
