cat >constants.nco <<END
*freezing=273.15f;
END
cat >celsius.nco <<'END'
#include "constants.nco"
celsius=tas-freezing;
END
f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_229912-229912.nc
ncap2 -h -v -S celsius.nco $f a.nc
echo '*freezing=0.0f;' >constants.nco
ncap2 -h -v -S celsius.nco $f b.nc
ncks -H -C -v celsius a.nc
ncks -H -C -v celsius b.nc
