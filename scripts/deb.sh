#!/usr/bin/env bash
# Packs bin/terasweep as a Debian package for this release of Debian or Ubuntu, and prints the file's path.
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/terasweep

scripts/install.sh "$root/usr"
strip "$root/usr/bin/terasweep"
gzip -9n "$root"/usr/share/man/man1/*
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
cat LICENSE THIRD_PARTY.md >"$root/usr/share/doc/terasweep/copyright"

# dpkg-shlibdeps wants to be in a source package.
mkdir "$root/DEBIAN"
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/terasweep")
# These are loaded on first use, where it cannot see them.
for library in libnetcdf.so libmfhdfalt.so libproj.so; do
  depends+=", $(dpkg-query --search "$(realpath "$(cc -print-file-name=$library)")" | cut -d: -f1)"
done
version=$(bin/terasweep --version | awk 'NR == 1 { print $2 }')
architecture=$(dpkg --print-architecture)
cat >"$root/DEBIAN/control" <<END
Package: terasweep
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The terasweep authors} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: openmpi-bin, nco
Suggests: bubblewrap, cdo
Section: science
Priority: optional
Description: data-heavy science under MPI, on a laptop or a cluster
 terasweep turns telescope images into one seamless, zoomable sky. The same
 launcher reprojects Earth data, fills histograms from ROOT files, and runs
 shell scripts and parameter sweeps in parallel.
END
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

mkdir -p build
package=build/terasweep_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zzstd -z6 --build "$root" "$package" >&2
echo "$package"
