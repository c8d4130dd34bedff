#!/bin/bash
# To NCO, --data and --prn take a value, and a second -O or -h undoes the first.
ncap2 -h -O -s 'v=1' a.nc
ncap2 -h -O -s 'v=2' b.nc
for options in "--data -O" "--prn -O" "-O -O" "-O --overwrite" "-A -A" "-A -O"; do
  # shellcheck disable=SC2086
  ncks -h $options a.nc b.nc >/dev/null 2>&1
  echo "$options: $?"
  rm -f ./*.tmp
done
ncks -h -h a.nc c.nc
ncks -M c.nc | grep -c 'ncks -h -h a.nc c.nc"'
rm c.nc
