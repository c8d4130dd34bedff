mkdir work results
cd work
ncks -h -d time,0,11 $MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_200512-203011.nc year.nc
(cd ../results && ncra -h ../work/year.nc mean.nc)
pushd .. >/dev/null
ncdiff -h work/year.nc work/../work/year.nc results/zero.nc
popd >/dev/null
cd ..
rm -r work
[ -d work ] || echo "work has gone"
echo results/*
