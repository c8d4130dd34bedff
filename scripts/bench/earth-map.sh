#!/usr/bin/env bash
# MODIS leaf area (2400 x 2400 bytes a tile) to one map, by nearest neighbour, against gdalwarp with its default
# approximation. The tile is real, and its copies lie side by side. Both write bytes as netCDF-4 under deflate of
# level 1. gdalwarp is also timed writing a tiled GeoTIFF, its fastest format. For the Cloud-Optimized GeoTIFF both
# write float32 with overviews, and terasweep its netCDF too. Both are whole processes on one thread, and the times
# are CPU seconds: the best of five for one tile, and of two for more.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
python=$("$scripts/peers.sh")/python
real=("$data"/earth/tile/MCD15A2H.A2016201.*.hdf)
[[ -d 1 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 1 18 18 5 5
[[ -d 12 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 12 16 19 5 7
[[ -d 120 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 120 8 27 5 10
netcdf=(-of netCDF -co FORMAT=NC4 -co COMPRESS=DEFLATE -co ZLEVEL=1)
tiled=(-of GTiff -co TILED=YES -co BLOCKXSIZE=512 -co BLOCKYSIZE=512 -co COMPRESS=DEFLATE -co ZLEVEL=1)

# ours TILES CRS RESOLUTION BOUNDS [FLAG...]
ours() {
  rm -rf out
  measure "$terasweep" reproject "$1" --var Lai_500m --crs "$2" --resolution "$3" --bounds "$4" --threads 1 -o out "${@:5}"
}

# theirs TILES CRS RESOLUTION BOUNDS OPTION...
theirs() {
  local sets=() edges
  for file in "$1"/*.hdf; do sets+=("HDF4_EOS:EOS_GRID:\"$file\":MOD_Grid_MOD15A2H:Lai_500m"); done
  IFS=, read -ra edges <<<"$4"
  rm -f peer.*
  measure gdalwarp -t_srs "$2" -tr "$3" "$3" -te "${edges[@]}" "${@:5}" "${sets[@]}" peer.out
}

# fastest COMMAND TILES ARG...
fastest() {
  local times=()
  for _ in $(seq $(($2 == 1 ? 5 : 2))); do
    "$@"
    times+=("$cpu")
  done
  cpu=$(least "${times[@]}")
}

# compare LABEL TILES CRS RESOLUTION BOUNDS
compare() {
  fastest ours "${@:2}"
  local mine=$cpu peak=$mib
  fastest theirs "${@:2}" "${netcdf[@]}"
  row "$1 (CPU)" "$mine" gdalwarp "$cpu" "$peak MiB in the largest process, against $mib"
  fastest theirs "${@:2}" "${tiled[@]}"
  row "the same" "$mine" "gdalwarp to tiled GeoTIFF" "$cpu" "against $mib MiB"
  cpu=$mine mib=$peak
}

one=(1 EPSG:4326 0.004 "0,30,13.1,40")
compare "1 tile to EPSG:4326" "${one[@]}"
compare "1 tile to UTM" 1 EPSG:32631 400 200000,3300000,1400000,4500000
compare "12 tiles to UTM" 12 EPSG:32631 400 -2200000,1100000,2500000,4800000
compare "12 tiles to EPSG:4326" 12 EPSG:4326 0.004 -26.2,10,26.2,40
dozen=$cpu dozen_mib=$mib
fastest ours 12 EPSG:4326 0.004 -26.2,10,26.2,40 --keep 'FparLai_QC bit 0 = 0'
row "the same with --keep, which reads a second variable" "$cpu" "without it" "$dozen" "$mib MiB"
ours 120 EPSG:4326 0.004 -131,-20,131,40
row "120 tiles to EPSG:4326 (CPU)" "$cpu" "ten times 12 tiles" "$(awk "BEGIN { print 10 * $dozen }")" "$mib MiB in the largest process, against $dozen_mib"
fastest ours "${one[@]}" --format geotiff
mine=$cpu peak=$mib
fastest theirs "${one[@]}" -of COG -ot Float32 -co COMPRESS=DEFLATE -co LEVEL=1 -co OVERVIEW_RESAMPLING=AVERAGE
row "1 tile to a Cloud-Optimized GeoTIFF (CPU)" "$mine" gdalwarp "$cpu" "$peak MiB in the largest process, against $mib"
rm -rf out peer.*
