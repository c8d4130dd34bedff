#!/usr/bin/env bash
# Installs the packages of the named lists in scripts/packages (such as: build test), or prints
# the command that does.
set -euo pipefail
lists=()
for name in "$@"; do lists+=("$(dirname "$0")/packages/$name.txt"); done

column() { awk -v n="$1" '!/^#/ && NF >= n && $n != "-" && !seen[$n]++ { print $n }' "${lists[@]}"; }

# Libraries from modules or a conda environment serve as well as the system's.
if [[ $* == build ]] && command -v mpirun >/dev/null && command -v cc >/dev/null &&
  pkg-config --exists cfitsio wcslib netcdf libjpeg libpng liblzma libzstd libdeflate libtiff-4 proj 2>/dev/null &&
  [[ -n ${CONDA_PREFIX:-}${LOADEDMODULES:-} ]]; then
  exit 0
fi

missing=()
if command -v apt-get >/dev/null; then
  for package in $(column 1); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends"
elif command -v dnf >/dev/null; then
  for package in $(column 2); do
    rpm -q --whatprovides "$package" >/dev/null || missing+=("$package")
  done
  install="dnf install -y"
else
  pkg-config --exists cfitsio wcslib netcdf 2>/dev/null && exit 0
  missing=(unknown) install=
fi
((${#missing[@]})) || exit 0

if [[ -n $install ]] && ((EUID == 0)); then
  echo "Installing ${missing[*]}" >&2
  exec sh -c "$install ${missing[*]} >/dev/null"
elif [[ -n $install ]] && sudo -n true 2>/dev/null; then
  echo "Installing ${missing[*]}" >&2
  exec sudo sh -c "$install ${missing[*]} >/dev/null"
fi
{
  echo "Some packages are missing. Install them, then run make again."
  [[ -z $install ]] || printf '\nAs root:\n  sudo sh -c '\''%s'\''\n' "$install ${missing[*]}"
  printf '\nWithout root (see docs/install.md):\n  conda create -n terasweep -c conda-forge %s\n' "$(column 3 | xargs)"
} >&2
exit 1
