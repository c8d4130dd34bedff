declare -A units=([uas]=m/s [tas]=K)
vars=(tas uas)
mean() {
  local v=$1 out=${2:-$1_mean.nc}
  ncwa -h -O -v "$v" -a time "$MODEL/${v}_rectilinear_grid_2D.nc" "$out" || return 1
  ncatted -h -a "units,$v,o,c,${units[$v]}" "$out"
}
for ((i = 0; i < ${#vars[@]}; i++)); do mean "${vars[i]}" && echo "$i: ${vars[i]^^} done"; done
case $(echo *_mean.nc) in *uas*) echo both ;; *) echo one ;; esac
