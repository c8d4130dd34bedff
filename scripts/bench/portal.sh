#!/usr/bin/env bash
# The portal on loopback, by wall time, each at its fastest of several runs.
#
# - One ncra, submitted with curl and awaited, against the same script on the command line.
# - A float variable of 1 GiB through DAP, against a plain download of its file from the same portal. Both are in the
#   page cache. Memory is peak resident, of the server and its reader; their sum counts the pages that they share twice.
# - The SWAMP-shaped script of script.sh, here with a file for each pass, sent with --on, against downloading those
#   files and then running it under bash. The two must leave the same bytes. Loopback flatters the download.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
passes=${PASSES:-200}

mkdir -p served/wind
# shellcheck disable=SC2016
[[ -e served/large.nc ]] || ncap2 -h -6 -s 'defdim("t",256); defdim("y",1024); defdim("x",1024); v[$t,$y,$x]=1.5f' served/large.nc
ncks -h -O "$data/earth/model/uas_rectilinear_grid_2D.nc" wind.nc
ncks -h -A "$data/earth/model/vas_rectilinear_grid_2D.nc" wind.nc
rm -rf portal served/wind/*
for pass in $(seq -w "$passes"); do ln wind.nc "served/wind/$pass.nc"; done

token=$("$terasweep" serve --work portal --add-user bench)
"$terasweep" serve --work portal --data served:/data --listen 127.0.0.1:0 2>serve.log &
server=$!
trap 'kill "$server"' EXIT
until address=$(grep -o 'http://[0-9.:]*' serve.log); do kill -0 "$server" && sleep 0.05; done
export portal=${address/\/\//\/\/bench:$token@}

# fastest RUNS FOLDER COMMAND... sets wall to the least of a command's runs, each in an empty folder.
fastest() {
  local times=()
  for _ in $(seq "$1"); do
    rm -rf "$2" && mkdir "$2" && cd "$2"
    measure "${@:3}"
    rm measure.*
    cd ..
    times+=("$wall")
  done
  wall=$(least "${times[@]}")
}

# shellcheck disable=SC2016
echo 'ncra -h "$1/wind.nc" mean.nc' >small.sh
ln -f wind.nc served/wind.nc
cat >submit.sh <<'END'
[[ $(curl -fsS -F kind=script -F job=@../small.sh -F args=/data "$portal/api/jobs") =~ \"id\":\"([a-z0-9]+) ]]
[[ $(curl -fsS "$portal/api/jobs/${BASH_REMATCH[1]}?wait=60") == *'"state":"done"'* ]]
END
fastest 10 here "$terasweep" script ../small.sh ../served
peer=$wall
fastest 10 there bash -e ../submit.sh
row "portal, a job of one command" "$wall" "the command line" "$peer" "$(awk "BEGIN { printf \"adds %.3f s\", $wall - $peer }")"

fastest 5 there curl -fsS -o /dev/null "$portal/dap/data/data/large.nc"
peer=$wall
fastest 5 there curl -fsS -o /dev/null "$portal/dap/data/data/large.nc.dods?v"
# family PID prints a process and its descendants.
family() {
  echo "$1"
  for child in $(pgrep -P "$1"); do family "$child"; done
}
peak=$(family "$server" | while read -r pid; do cat "/proc/$pid/status"; done | awk '
  /^VmHWM/ { peak = $2; peaks += peak; if (peak > largest) largest = peak }
  /^RssFile/ { own += peak - $2 }
  END { printf "largest process %d MiB; all together %d MiB, of which %d are not mapped programs", largest / 1024, peaks / 1024, own / 1024 }')
row "portal, 1 GiB through DAP" "$wall" "a plain download" "$peer" "$peak"

cat >resample.sh <<'END'
for file in "$1"/*.nc; do
  name=${file##*/}
  ncap2 -h -O -s "speed=sqrt(uas^2+vas^2)*(sin(lon/57.3+${name%.nc}.0)>0)" $file mask.nc
  ncwa -h -O -v speed -a lon mask.nc mean_$name
done
ncrcat -h -O mean_*.nc all.nc
rm mask.nc mean_*.nc
END
cat >download.sh <<'END'
curl -fsS --create-dirs -o 'wind/#1.nc' "$portal/dap/data/data/wind/[$1-$2].nc"
bash ../resample.sh wind
END
fastest 1 here bash -e ../download.sh "$(seq -w "$passes" | sed -n 1p)" "$passes"
peer=$wall
fastest 1 there "$terasweep" script ../resample.sh /data/wind --on "$portal"
cmp here/all.nc there/all.nc >&2
moved() { cat "$@" | wc -c | numfmt --to=iec-i --suffix=B; }
row "portal, $((2 * passes + 1)) NCO commands at the data" "$wall" "download, then bash" "$peer" "moves $(moved there/all.nc) against $(moved here/wind/*)"
