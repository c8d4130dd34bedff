exec 3>log.txt
f=$MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_205512-208011.nc
for y in 0 1; do
  echo "year $y" >&3
  ncra -h -O -d time,$((12 * y)),$((12 * y + 11)) $f y.nc 2>&3
  ncks -H -C -s '%.2f\n' -v tas y.nc >>table.txt
done
while read -r value; do [ -n "$value" ] && echo "got $value"; done <table.txt
sort -n table.txt | uniq | tee sorted.txt | wc -l
echo end >&3
cat log.txt
