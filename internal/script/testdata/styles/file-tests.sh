f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_203012-205511.nc
for i in 0 1 2; do
  ncks -h -O -d time,$i $f step.nc
  if [ -f total.nc ]; then ncrcat -h -O total.nc step.nc total.nc; else cp step.nc total.nc; fi
  [ -s total.nc ] && echo "step $i"
done
[[ total.nc -nt $f ]] && echo newer
[ -e missing.nc ] || echo absent
ncks -m total.nc | grep UNLIMITED
