#!/usr/bin/env bash
# Fetches Aladin Lite, once, and prints the path of its script. Only the tests use it: its licence keeps it
# out of the binary and the repository.
set -euo pipefail
version=3.8.2 checksum=9bc93390079568cde85b1d85dac738731dbdf1299ae875947817257a1abc12ad
folder=${XDG_CACHE_HOME:-$HOME/.cache}/terasweep-aladin-lite-$version

if [[ ! -f $folder/aladin.js ]]; then
  command -v npm >/dev/null || "$(dirname "$0")/setup.sh" engine >&2
  mkdir -p "$folder"
  work=$(mktemp -d -p "$folder")
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  timeout 60 npm pack --silent --fetch-retries 0 "aladin-lite@$version" >/dev/null
  sha256sum --check --quiet <<<"$checksum  aladin-lite-$version.tgz" >&2
  tar -xzf "aladin-lite-$version.tgz" package/dist/aladin.js
  mv package/dist/aladin.js "$folder/"
fi
echo "$folder/aladin.js"
