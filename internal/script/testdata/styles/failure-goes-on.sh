f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_229912-229912.nc
for v in tas nothing lat; do
  if ncks -h -O -v $v $f $v.nc 2>/dev/null >/dev/null; then echo "has $v"; else echo "lacks $v ($?)"; fi
done
echo *.nc
ncks -h absent.nc never.nc >/dev/null 2>&1
exit $(($? + 6))
