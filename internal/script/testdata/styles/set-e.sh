set -euo pipefail
trap 'echo "leaving with $?"' EXIT
f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_229912-229912.nc
ncks -h $f first.nc
ncks -h -v nothing first.nc second.nc
ncks -h -O $f precious.txt
rm first.nc
echo unreachable
