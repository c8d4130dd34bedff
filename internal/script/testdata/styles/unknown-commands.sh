f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_229912-229912.nc
ncks -h $f a.nc
gzip -n a.nc
ncks -h -v tas $f a.nc
ln -s a.nc link.nc
ncatted -h -a note,global,c,c,linked link.nc
# terasweep: reads a.nc writes a.sum
sh -c 'cksum a.nc >a.sum'
cat a.sum
find . -name '*.gz' | sort
mv a.nc b.nc
ncks -h b.nc a.nc
