#!/usr/bin/env bash
# Builds the Containerfile, runs the multi-rank tests inside it, and then the main job on three ranks.
# The base image is $BASE. Without it, root bootstraps Debian from its packages, which needs no
# image registry, and other users get the Containerfile's default.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh container

podman=(podman) build=(build --layers) run=(run --rm --network none --shm-size 1g)
if ((EUID == 0)); then
  # These work without systemd too, as inside another container or a CI sandbox.
  podman+=(--cgroup-manager cgroupfs --events-backend none --runtime runc)
  build+=(--isolation chroot)
  run+=(--ulimit nofile=1024:1024 --ulimit nproc=4096:4096)
fi

bootstrap() {
  local root
  root=$(mktemp -d)
  debootstrap --variant=minbase --include=ca-certificates bookworm "$root" >/dev/null
  rm -f "$root"/var/cache/apt/archives/*.deb
  # A site's proxy may sign with its own authority.
  cp -r /usr/local/share/ca-certificates "$root/usr/local/share/" 2>/dev/null || true
  chroot "$root" update-ca-certificates >/dev/null
  chmod 755 "$root"
  tar -C "$root" -c . | "${podman[@]}" import --quiet --change "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" - "$1"
  rm -rf --one-file-system "$root"
}

if [[ -z ${BASE:-} ]] && ((EUID == 0)); then
  BASE=localhost/terasweep-base
  "${podman[@]}" image exists "$BASE" || bootstrap "$BASE"
fi
[[ -z ${BASE:-} ]] || build+=(--build-arg "BASE=$BASE")

# Go's caches are keyed by content, so the host's serve the container as well.
modules=$(go env GOMODCACHE 2>/dev/null || echo "$PWD/build/go-modules")
objects=$(go env GOCACHE 2>/dev/null || echo "$PWD/build/go-objects")
mkdir -p "$modules" "$objects"
caches=(--security-opt label=disable --volume "$modules:/root/go/pkg/mod" --volume "$objects:/root/.cache/go-build")

"${podman[@]}" "${build[@]}" "${caches[@]}" --target build --tag localhost/terasweep-build .
"${podman[@]}" "${build[@]}" "${caches[@]}" --tag localhost/terasweep .

"${podman[@]}" "${run[@]}" "${caches[@]}" localhost/terasweep-build scripts/multi-rank-tests.sh
"${podman[@]}" "${run[@]}" localhost/terasweep sh -ec '
  terasweep synth sky --level 5 --fields 20 -o plates
  terasweep sky --plates plates/plates.csv -o alone
  mpirun -n 3 --oversubscribe --bind-to none terasweep sky --plates plates/plates.csv -o three
  test -s three/pyramid/0/0/0_0.png
  diff -r alone/pyramid three/pyramid
  # These load their libraries only now.
  terasweep synth earth --days 1 --tiles 1 -o modis
  terasweep reproject modis/archive/MOD07_L2 --var Dew_Point --crs EPSG:3035 --resolution 10000 -o dew'
echo "In the image localhost/terasweep, three ranks made the same sky as one."
