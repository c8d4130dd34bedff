#!/usr/bin/env bash
# Fetches the pinned WorldWide Telescope engine into internal/sky/viewer/engine, where the build embeds it.
# Without it every command but view still works, so a failure is only a note.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
folder=$scripts/../internal/sky/viewer/engine
read -r version checksum <"$folder/pin.txt"
archive=wwtelescope-engine-$version.tgz

is_pinned() { [[ -f $1 && $(sha256sum <"$1") == "$checksum  -" ]]; }

# npm knows the user's registry, proxy and credentials.
download() {
  command -v npm >/dev/null || "$scripts/setup.sh" engine
  timeout 60 npm pack --silent --fetch-retries 0 "@wwtelescope/engine@$version" >/dev/null
}

for file in "$folder"/*.tgz; do
  is_pinned "$file" || rm -f "$file"
done
[[ ! -f $folder/$archive ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if ! (cd "$work" && download); then
  cause="could not be fetched"
elif ! is_pinned "$work/$archive"; then
  cause="came with the wrong checksum"
else
  mv "$work/$archive" "$folder/"
  exit 0
fi
echo "The viewer's engine $cause, so the build goes on without it. terasweep view will say how to add it." >&2
