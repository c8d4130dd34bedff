mkdir in
for i in 1 2 3; do ncks -h -d time,$i $MODEL/tas_Amon_CanESM2*.nc in/m0$i.nc; done
ncra -h -n 3,2,1 -p in m01.nc mean.nc
ncrcat in/m01.nc in/m03.nc --output=two.nc -h
ls in/*.nc | ncecat -h -o stack.nc
printf '%s\n' in/m02.nc in/m03.nc >list.txt
nces -h listed.nc <list.txt
ncflint -h -w 0.25,0.75 in/m01.nc in/m02.nc between.nc
