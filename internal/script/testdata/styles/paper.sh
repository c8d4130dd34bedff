# Mask, average and concatenate, with wildcards that match files yet to be made.
for m in `seq 0 3`; do
  mm=`printf "%02d" $m`
  ncap2 -h -O -v -s "warm=tas($m:$m,:,:)*(tas($m:$m,:,:)>280)" $MODEL/tas_rectilinear_grid_2D.nc mask_$mm.nc 2>/dev/null ||
    ncks -h -O -d time,$m $MODEL/tas_rectilinear_grid_2D.nc mask_$mm.nc
  ncwa -h -O -a lon mask_$mm.nc mean_$mm.nc
done
ncecat -h -O mean_??.nc all.nc
rm mask_*.nc
