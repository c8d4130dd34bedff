#!/usr/bin/env bash
# MODIS leaf area (2400 x 2400 bytes a tile) to one map, by nearest neighbour, against gdalwarp with its default
# approximation. The tile is real, and its copies lie side by side. Both write bytes under deflate of level 1 in
# blocks of 512 x 512: terasweep as netCDF, and gdalwarp as tiled GeoTIFF, which it writes faster than netCDF. For the
# Cloud-Optimized GeoTIFF both write float32 with overviews, and terasweep its netCDF too. Both are whole
# processes on one thread, and the times are CPU seconds, the best of three for one tile and of two for more.
# shellcheck source=scripts/bench/lib.sh
source "$(dirname "$0")/lib.sh"
python=$("$scripts/peers.sh")/python
real=("$data"/earth/tile/MCD15A2H.A2016201.*.hdf)
[[ -d 1 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 1 18 18 5 5
[[ -d 12 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 12 16 19 5 7
[[ -d 120 ]] || "$python" "$scripts/bench/earth/tiles.py" "${real[0]}" 120 8 27 5 10
tiled=(-co TILED=YES -co BLOCKXSIZE=512 -co BLOCKYSIZE=512 -co COMPRESS=DEFLATE -co ZLEVEL=1)

# ours TILES CRS RESOLUTION BOUNDS [FLAG...]
ours() {
  rm -rf out
  measure "$terasweep" reproject "$1" --var Lai_500m --crs "$2" --resolution "$3" --bounds "$4" --threads 1 -o out "${@:5}"
}

# compare LABEL TILES CRS RESOLUTION BOUNDS FORMAT GDAL_OPTION...
compare() {
  local mine=() theirs=() sets=() flags=() edges peak
  for file in "$2"/*.hdf; do sets+=("HDF4_EOS:EOS_GRID:\"$file\":MOD_Grid_MOD15A2H:Lai_500m"); done
  IFS=, read -ra edges <<<"$5"
  [[ $6 == netcdf ]] || flags=(--format "$6")
  for _ in $(seq $(($2 == 1 ? 3 : 2))); do
    ours "${@:2:4}" "${flags[@]}"
    mine+=("$cpu") peak=$mib
    rm -f peer.tif
    measure gdalwarp -t_srs "$3" -tr "$4" "$4" -te "${edges[@]}" "${@:7}" "${sets[@]}" peer.tif
    theirs+=("$cpu")
  done
  row "$1 (CPU)" "$(least "${mine[@]}")" gdalwarp "$(least "${theirs[@]}")" "$peak MiB in the largest process, against $mib"
}

compare "1 tile to EPSG:4326" 1 EPSG:4326 0.004 0,30,13.1,40 netcdf "${tiled[@]}"
compare "1 tile to UTM" 1 EPSG:32631 400 200000,3300000,1400000,4500000 netcdf "${tiled[@]}"
compare "12 tiles to EPSG:4326" 12 EPSG:4326 0.004 -26.2,10,26.2,40 netcdf "${tiled[@]}"
dozen=$cpu
compare "12 tiles to UTM" 12 EPSG:32631 400 -2200000,1100000,2500000,4800000 netcdf "${tiled[@]}"
compare "1 tile to a Cloud-Optimized GeoTIFF" 1 EPSG:4326 0.004 0,30,13.1,40 geotiff -of COG -ot Float32 -co COMPRESS=DEFLATE -co LEVEL=1 -co OVERVIEW_RESAMPLING=AVERAGE
ours 120 EPSG:4326 0.004 -131,-20,131,40
row "120 tiles to EPSG:4326 (CPU)" "$cpu" "ten times gdalwarp's 12" "$(awk "BEGIN { print 10 * $dozen }")" "$mib MiB in the largest process"
rm -rf out peer.tif
