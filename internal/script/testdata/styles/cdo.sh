export CDO_DISABLE_HISTORY=1
run() { cdo -s --no_history "$@"; }
printf 'gridtype=lonlat\nxsize=2\nysize=2\nxfirst=0\nxinc=10\nyfirst=0\nyinc=10\n' >grid.txt
for month in 1 2; do
  run -remapbil,grid.txt -selmon,$month "$MODEL/tas_rectilinear_grid_2D.nc" tmp.nc
  run cat tmp.nc all.nc
done
run trend all.nc a.nc b.nc
run merge a.nc tmp.nc all.nc 2>/dev/null </dev/null || echo "it keeps all.nc, with $(run ntime all.nc) steps"
run splitmon all.nc month
run -O ensmean month*.nc tmp.nc
