#!/usr/bin/env bash
# Makes ARCHIVE, with a finished and an interrupted folder for each line of commands.txt, from a released binary.
# Use: make.sh BINARY ARCHIVE.tar.xz. Needs strace, and the privilege to make namespaces.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
if [[ ${1:-} != --inside ]]; then
  exec unshare --map-root-user --mount --uts "$0" --inside "$(realpath "$1")" "$(realpath "$2")"
fi
# Some journals hold absolute paths, so the tests use the same one.
hostname node1
mount -t tmpfs none /mnt
mkdir /mnt/bin /mnt/project && cp "$2" /mnt/bin/terasweep && cd /mnt/project
export PATH=/mnt/bin:/usr/bin:/bin OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 LC_ALL=C

cat >count.sh <<'END'
#!/bin/sh
mkdir "$2" && seq "$1" >"$2/numbers" && echo "$1"
END
chmod +x count.sh
cat >muons.events <<'END'
cut "two muons": count(Muon) >= 2
hist met(20, 0, 200) = MET.pt
skim "kept.root": run, event
END
cat >means.sh <<'END'
for i in 1 2 3 4; do
  ncap2 -h -O -s "defdim(\"x\",3);v[\$x]=$i.5" "in$i.nc"
  ncks -h -O "in$i.nc" "copy$i.nc"
  sync
done
ncecat -h -O copy?.nc all.nc
END

written() { find "$1" -type f -not -path '*/.terasweep/*' -not -path '*/inbox/*' 2>/dev/null | wc -l; }

while IFS='|' read -r name _ line; do
  name=${name// /}
  OUT=finished/$name bash -c "$line" </dev/null
  # Slow renames leave time to kill the run halfway.
  half=$(($(written "finished/$name") / 2))
  OUT=interrupted/$name setsid strace -f -o /dev/null -e trace=renameat -e inject=renameat:delay_enter=200ms bash -c "$line" </dev/null &
  until [[ -d interrupted/$name ]] && (($(written "interrupted/$name") > half - 1)); do sleep 0.02; done
  sleep 0.1
  kill -KILL -- "-$!"
  wait "$!" || true
done < <(grep -v '^#' "$here/commands.txt")
tar --format=pax --pax-option=delete=atime,delete=ctime --sort=name --owner=0 --group=0 --numeric-owner -c . | xz -9 >"$3"
