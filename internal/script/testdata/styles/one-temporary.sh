set -e
for m in {0..4}; do
  ncks -h -O -d time,$m $MODEL/uas_rectilinear_grid_2D.nc tmp.nc
  ncwa -h -O -a lat,lon tmp.nc tmp.nc
  mv tmp.nc u$m.nc
done
ncrcat -h u[0-4].nc u.nc
ls
