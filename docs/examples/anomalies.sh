#!/bin/bash
# Yearly anomalies of a made-up temperature field. It runs the same under bash and "terasweep script".
# shellcheck disable=SC2016
set -e
mkdir -p years
ncap2 -O -s 'defdim("time", 12); defdim("lat", 18); lat = array(-85.0, 10.0, $lat); time = array(0.0, 1.0, $time)' grid.nc

for year in {1979..1982}; do
  ncap2 -O -s "time += 12 * $year; tas[\$time, \$lat] = 288 - abs(lat) / 3 + 0.02 * ($year - 1979)" grid.nc tmp.nc
  ncwa -O -a time tmp.nc "years/$year.nc"
done

nces -O years/*.nc climate.nc
for file in years/*.nc; do
  ncdiff -O "$file" climate.nc tmp.nc
  ncwa -O -v tas tmp.nc "anomaly_$(basename "$file")"
done
ncecat -O -u year anomaly_*.nc anomalies.nc
rm tmp.nc grid.nc anomaly_*.nc
ncks -H -C -s '%+.2f K\n' -v tas anomalies.nc
