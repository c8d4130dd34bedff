mkdir -p out/annual
for f in $(ls $MODEL/tas_Amon_HadGEM2*.nc | head -3); do
  name=$(basename $f .nc | sed 's/tas_Amon_//' | cut -d_ -f4)
  ncra -h $f out/annual/$name.nc
done
ncrcat -h $(ls out/annual/*.nc) out/series.nc
ls out/annual | wc -l
ncks -H -C -v tas --trd out/series.nc | awk '{print $NF}' | sort -n | tail -2
