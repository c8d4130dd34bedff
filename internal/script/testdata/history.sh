mkdir sub
ncks -d time,0,1 $MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_200512-203011.nc tmp.nc
ncra tmp.nc $PWD/sub/classic.nc
ncks -d time,0 $MODEL/tas_Amon_CanESM2*.nc $PWD/tmp4.nc
ncwa -a lat $PWD/tmp4.nc sub/../four.nc
ncks -A -C -v height $PWD/tmp.nc four.nc
ls $PWD/tmp.nc $PWD/tmp.nc | ncecat -o listed.nc
rm tmp.nc tmp4.nc
