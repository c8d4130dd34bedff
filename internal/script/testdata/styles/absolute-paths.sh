out=$PWD/out
mkdir -p "$out"
for y in {1979..1981}; do
  ncks -h -O -d time,$((y - 1979)) $MODEL/tas_Amon_CanESM2*.nc "$out/tmp.nc"
  ncpdq -h -O -a lon,lat "$out/tmp.nc" -o "$out/$y.nc"
done
ncrcat -h -p "$out" 1979.nc 1980.nc 1981.nc "$out/all.nc"
cp "$out"/19*.nc .
rm -f "$out/tmp.nc" "$out"/19*.nc
