f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_208012-209912.nc
for op in min max; do
  ncwa -h -O -y $op -v tas $f tmp.nc
  value=$(ncks -H -C -s '%.0f' -v tas tmp.nc)
  if ((value > 280)); then mv tmp.nc "warm $op.nc"; else mv tmp.nc "cold $op.nc"; fi
  echo "$op $(expr $value - 273)"
done
