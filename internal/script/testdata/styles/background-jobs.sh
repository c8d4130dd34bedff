pids=()
for v in uas vas; do
  ncra -h $MODEL/${v}_rectilinear_grid_2D.nc $v.nc &
  pids+=($!)
done
wait "${pids[@]}"
ncrename -h -v vas,uas vas.nc
ncbo -h --op_typ=add uas.nc vas.nc sum.nc
echo "$# arguments: $*"
