ncks -h $MODEL/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_229912-229912.nc a.nc
diff <(echo "$0 $1") <(ls)
