cp $MODEL/uas_rectilinear_grid_2D.nc wind.nc
chmod u+w wind.nc
ncks -h -A -v vas $MODEL/vas_rectilinear_grid_2D.nc wind.nc
ncap2 -h -O -s 'speed=sqrt(uas^2+vas^2)' wind.nc wind.nc
ncrename -h -v speed,sfcWind wind.nc
ncks -h -v sfcWind -d time,0 wind.nc first.nc
cp first.nc copy.nc
ncatted -h -a long_name,sfcWind,o,c,"Wind speed" copy.nc
rm wind.nc
