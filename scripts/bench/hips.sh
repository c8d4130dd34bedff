#!/usr/bin/env bash
# The whole sky command against Hipsgen, from frames to a HiPS of order 9 with PNG and FITS tiles: CPU time of
# each process on one thread, files included. Hipsgen runs only the actions that make those tiles, with its
# defaults: bilinear, and no matching of backgrounds. terasweep takes the best of three runs, being short.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
peers=$("$scripts/peers.sh")
jar=${HIPSGEN_JAR:-/usr/share/java/aladin.jar}
if [[ ! -f $jar ]]; then
  echo "No Hipsgen at $jar, so no HiPS rows; set HIPSGEN_JAR." >&2
  exit 0
fi

deepest_tiles() { find "$1/Norder9" -name '*.png' | wc -l; }

# compare JOB FRAMES
compare() {
  local ours note
  best "$terasweep" sky "$2" --pyramid hips --tiles png,fits --threads 1 -o out
  ours=$cpu
  note="$(deepest_tiles out/hips) tiles in $mib MiB"
  rm -rf out peer
  # Without a network, it cannot spend time on asking for updates.
  measure unshare --map-root-user --net java -jar "$jar" -hipsgen in="$2" out="$PWD/peer" creator_did=a/b \
    hips_order=9 maxThread=1 INDEX TILES PNG
  row "$1" "$ours" Hipsgen "$cpu" "$note; Hipsgen $(deepest_tiles peer) in $mib MiB"
  rm -rf peer
}

if [[ ! -f survey/99.fits ]]; then
  mkdir -p survey
  "$peers/python" "$scripts/bench/hips/frames.py" survey
fi
compare "HiPS of 100 synthetic frames" survey

if [[ -d $data/sky/2mass ]]; then
  mkdir -p orion
  for frame in "$data"/sky/2mass/*.fits; do zcat "$frame" >"orion/$(basename "$frame")"; done
  compare "HiPS of Orion" orion
else
  echo "No data folder at $data, so no Orion row." >&2
fi
